"""Rewrites machine notation in the words that the model was pretrained on."""

import calendar
import re
from datetime import date

from jurat_judge.figures import MONTHS

_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_ISO_MOMENT = re.compile(
    r"(?<![\w/-])(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d)(?:T(\d\d:\d\d)(?::00(?!\d)|(:\d\d))?(?:\.\d+)?(Z)?)?)?"
    r"(?!\d|-\d\d(?!:))"
)
_ESCAPE = re.compile(r"\\u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})|\\u[dD]\w{3}|\\[nrt]|\\([\"'/\\])")
_NOISE = re.compile(r'["\u201c\u201d_`]|\*\*|([-=#*~.])\1{3,}')
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LITERALS = {"true": "yes", "false": "no", "True": "yes", "False": "no", "None": "null"}


def readable(text: str, *, weekdays: bool = True) -> str:
    """A claim is given no weekdays, since it would then state more than it does."""
    text = _NOISE.sub(" ", text.replace("\u2019", "'"))
    text = _ISO_MOMENT.sub(lambda match: _moment(match, weekdays), text)
    return " ".join(text.split()).replace(" :", ":").replace(" ,", ",").replace(" .", ".")


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[2] or " ", text)


def field_name(key: str) -> str:
    return readable(_CAMEL_HUMP.sub(" ", unescaped(key))[:80]).lower()


def literal(word: str) -> str:
    return _LITERALS.get(word, word)


def _moment(match: re.Match[str], weekdays: bool) -> str:
    year, month, day = int(match[1]), int(match[2]), int(match[3] or 0)
    if not match[3]:
        # "2025-09" is a month, but "2011-12" may be a season.
        return match[0] if (year + 1) % 100 == month else f"{MONTHS[month - 1]} {year}"
    if not year or not 1 <= day <= calendar.monthrange(year, month)[1]:
        return match[0]
    weekday = f"{_WEEKDAYS[date(year, month, day).weekday()]} " if weekdays else ""
    time = f" {match[4]}{match[5] or ''}{' UTC' if match[6] else ''} " if match[4] else ""
    return f"{weekday}{day} {MONTHS[month - 1]} {year}{time}"
