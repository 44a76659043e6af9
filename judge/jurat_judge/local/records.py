"""Reads JSON, JSON Lines and Python's literals record by record, keeping the offsets.

No parser is used: a parser gives no offsets, and refuses a result that was cut short.
"""

import re
from dataclasses import dataclass, field

from jurat_judge.local import wording
from jurat_judge.local.drafts import MOST_CHARACTERS, Cell, Draft, sentences

OPENING = re.compile(r"""\s*(\[\s*)*(\{\s*["'}]|\[\s*(["'\]]|\(|-?[\d.]+\s*,))""")

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?)(?P<key>\s*:)?"""
    r"""|(?P<open>[{\[(])|(?P<close>[}\])])|[^\s{}\[\](),"']+""",
    re.DOTALL,
)
_TITLE_KEYS = ("columns", "cols", "headers", "header", "fields")
_DEEPEST_SHOWN = 12
_HEADING_LEVELS = 3
_HEADING_CHARACTERS = 48


@dataclass(slots=True)
class _Level:
    name: str
    is_list: bool
    opening: Cell
    items: int = 0
    first_field: str = ""
    texts: list[str] = field(default_factory=list)


def read_records(text: str) -> list[Draft]:
    return _Reader(text).drafts


class _Reader:
    def __init__(self, text: str) -> None:
        self.drafts = [Draft(0, 0)]
        self._text = text
        self._levels: list[_Level] = []
        self._key = ""
        self._key_start: int | None = None
        self._titles: list[str] = []
        self._record_ended = False
        for token in _TOKEN.finditer(text):
            if token["key"]:
                self._key, self._key_start = wording.field_name(token["text"][1:-1]), token.start()
                continue
            if token["open"]:
                self._open(token)
            elif token["close"]:
                self._close(token)
            else:
                self._value(token)
            self._key, self._key_start = "", None

    def _open(self, token: re.Match[str]) -> None:
        in_list = bool(self._levels) and self._levels[-1].is_list
        name = self._begin_item(token, is_record=in_list or not self._levels)
        opening = Cell("", "(" if 0 < len(self._levels) <= _DEEPEST_SHOWN else "")
        self.drafts[-1].parts += [f"{name}: " if name else "", opening]
        self._levels.append(_Level(name, token[0] != "{", opening))

    def _close(self, token: re.Match[str]) -> None:
        if not self._levels:
            return
        level = self._levels.pop()
        if not level.items:
            level.opening.text = "none"
        elif level.is_list and not self._is_row(len(self._levels)):
            level.opening.text = f"{level.items} item{'s' * (level.items > 1)}: "
        elif level.opening.text:
            self.drafts[-1].parts.append(")")
        if level.name in _TITLE_KEYS or (self._is_row(len(self._levels)) and not self._titles):
            self._titles = level.texts if len(level.texts) == level.items else []
        self.drafts[-1].end = token.end()
        self._record_ended = not self._levels or self._levels[-1].is_list

    def _value(self, token: re.Match[str]) -> None:
        name = self._begin_item(token, is_record=False)
        start, end = token.span()
        spans = [(start, end)]
        if token["text"]:
            spans = list(sentences(self._text, start + 1, end - (token[0][-1] == token[0][0])))
        for number, (low, high) in enumerate(spans):
            if number:
                self.drafts.append(Draft(low, high, heading=self._heading()))
            raw = self._text[low:high]
            shown = wording.unescaped(raw) if token["text"] else wording.literal(raw)
            if number or len(spans) > 1:
                self.drafts[-1].parts += [f"{name}: " if name and not number else "", shown]
            else:
                cell = Cell(self._column(name), shown.strip() or "empty")
                self.drafts[-1].parts += [f"{name}: " if name else "", cell]
            self.drafts[-1].end = high
            if self._levels and not number:
                level = self._levels[-1]
                level.first_field = level.first_field or f"{name}: {shown[:_HEADING_CHARACTERS]}"
                if token["text"] and level.is_list:
                    level.texts.append(wording.field_name(shown))
        self.drafts[-1].end = end

    def _begin_item(self, token: re.Match[str], *, is_record: bool) -> str:
        """Starts a new passage if one is due, and returns the name that the item goes by."""
        start = token.start() if self._key_start is None else self._key_start
        draft, name = self.drafts[-1], self._key
        level = self._levels[-1] if self._levels else None
        if not level or level.items:
            draft.parts.append(", " if level else " ")
        is_full = token.end() - draft.start > MOST_CHARACTERS and start - draft.start > 40
        if draft.end and (is_record or self._record_ended or is_full):
            self.drafts.append(Draft(start, start, heading=self._heading()))
        self._record_ended = False
        if level:
            if level.is_list and self._is_row(len(self._levels) - 1):
                name = self._titles[level.items] if level.items < len(self._titles) else ""
            level.items += 1
        return name

    def _is_row(self, depth: int) -> bool:
        """Whether a list at this depth stands directly in another list."""
        return depth > 0 and self._levels[depth - 1].is_list

    def _column(self, name: str) -> str:
        # An object's own key is left out, as it may be the record's name.
        path = [level.name if level.is_list else "." for level in self._levels[-_HEADING_LEVELS:]]
        in_row = self._levels and self._levels[-1].is_list and self._is_row(len(self._levels) - 1)
        return " ".join([*path, name or (f"#{self._levels[-1].items}" if in_row else "")]).strip()

    def _heading(self) -> str:
        levels = self._levels[-_HEADING_LEVELS:]
        facts = (fact for v in levels for fact in (v.name, "" if v.is_list else v.first_field))
        return ", ".join(filter(None, facts))
