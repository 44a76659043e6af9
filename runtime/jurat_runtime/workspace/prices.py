"""`.agents/prices.yaml`: the team's own prices, in dollars a million tokens."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from jurat.prices import OwnPrice, PriceList
from jurat_runtime.workspace.source import FileError, parse_yaml, read_text, validated


def _amount(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("write a number of dollars, such as 1.25")
    text = str(value).strip().removeprefix("$").strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{text} is ambiguous: use a decimal point, and no thousands separator")
    return text.replace(",", ".")


def _day(value: Any) -> Any:
    if not isinstance(value, date) and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError("write the date as YYYY-MM-DD")
    return value


_Amount = Annotated[Decimal, BeforeValidator(_amount), Field(ge=0, le=1_000_000)]


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    model: str
    provider: str | None = None
    since: Annotated[date, BeforeValidator(_day)] | None = None
    input: _Amount
    output: _Amount
    cache_read: _Amount | None = None
    cache_write: _Amount | None = None
    cache_write_1h: _Amount | None = None


def load_prices(workspace: Path) -> PriceList:
    """The published prices, with the workspace's own in front."""
    files = [
        p for p in (workspace / ".agents").glob("*") if re.fullmatch(r"(?i)prices\.ya?ml", p.name)
    ]
    return PriceList([price for path in sorted(files) for price in _read(path)])


def _read(path: Path) -> list[OwnPrice]:
    entries: Any = parse_yaml(read_text(path), path) or []
    if not hasattr(entries, "append"):
        raise FileError(path, 1, "expected a list: begin each price with `- model: NAME`.")
    return [
        OwnPrice(**dict(validated(_Entry, entry, path, entries.lc.item(index)[0] + 1)))
        for index, entry in enumerate(entries)
        if entry is not None
    ]
