"""A case, and what the cells of its row mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeVar, get_args

from jurat_runtime.workspace.source import suggestion

CaseType = Literal["exact", "contains", "near", "faithful", "tools"]
Scope = Literal["fail", "warn", "info"]
Word = TypeVar("Word", bound=str)

NEAR_THRESHOLD = 0.8
# Each column's titles, the one that Jurat writes first.
TITLES = {
    "id": ("ID",),
    "prompt": ("Prompt",),
    "expected": ("Expected", "Output", "Output (expected)", "Expected output"),
    "type": ("Type", "Output type"),
    "threshold": ("Threshold",),
    "scope": ("Scope",),
    "tools": ("Tools",),
}


@dataclass(frozen=True)
class Case:
    id: str
    prompt: str
    expected: str = ""
    type: CaseType = "near"
    threshold: float | None = None
    scope: Scope = "fail"
    # One that begins with `!` must not be called.
    tools: tuple[str, ...] = ()


def _letters(title: str) -> str:
    return re.sub(r"[\W_]+", "", title).casefold()


_COLUMNS = {_letters(title): column for column, titles in TITLES.items() for title in titles}


def column_of(title: str) -> str | None:
    return _COLUMNS.get(_letters(title))


def case_of(cells: Mapping[str, str], number: int) -> Case:
    """`cells` are by column. Raises ValueError."""
    prompt, expected = cells.get("prompt", "").strip(), cells.get("expected", "").strip()
    tools = tuple(re.findall(r"!?[^\s,;!`]+", re.sub(r"!\s+", "!", cells.get("tools", ""))))
    usual: CaseType = "tools" if tools and not expected else "near"
    kind = _choice(cells.get("type", ""), get_args(CaseType), "Type") or usual
    if not prompt:
        raise ValueError("the Prompt is empty.")
    if not expected and kind in ("exact", "contains", "near"):
        raise ValueError(
            f"the Type {kind.title()} needs an expected answer: fill in Expected,"
            " or set the Type to Faithful."
        )
    if kind == "tools" and not tools:
        raise ValueError("a Tools case needs the tools that are expected: fill in Tools.")
    return Case(
        id=" ".join(cells.get("id", "").split()) or f"case-{number}",
        prompt=prompt,
        expected=expected,
        type=kind,
        threshold=_threshold(cells.get("threshold", "").strip()),
        scope=_choice(cells.get("scope", ""), get_args(Scope), "Scope") or "fail",
        tools=tools,
    )


def cells_of(case: Case) -> dict[str, str]:
    """By column. What is the default is left empty."""
    return {
        "id": case.id,
        "prompt": case.prompt,
        "expected": case.expected,
        "type": case.type.title(),
        "threshold": "" if case.threshold is None else f"{case.threshold:g}",
        "scope": "" if case.scope == "fail" else case.scope.title(),
        "tools": ", ".join(case.tools),
    }


def _choice(cell: str, known: tuple[Word, ...], title: str) -> Word | None:
    word = _letters(cell)
    found = next((choice for choice in known if choice == word), None)
    if word and not found:
        hint = suggestion(word.title(), [choice.title() for choice in known])
        raise ValueError(f"unknown {title} `{cell.strip()}`: {hint}")
    return found


def _threshold(cell: str) -> float | None:
    if not cell.strip("-\u2013\u2014"):
        return None
    match = re.fullmatch(r"(\d+(?:[.,]\d*)?|[.,]\d+)([eE]-?\d\d?)?\s*(%)?", cell.strip("`*"))
    if match:
        share = Decimal(match[1].replace(",", ".") + (match[2] or "")) / (100 if match[3] else 1)
        if share <= 1:
            return float(share)
    raise ValueError(f"the Threshold `{cell}` is not from 0 to 1: write it as 0.7 or as 70%.")
