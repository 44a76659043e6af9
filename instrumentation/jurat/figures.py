"""Writes amounts for people to read."""

import math
from collections.abc import Mapping
from typing import Any


def dollars(amount: float) -> str:
    """Small amounts keep three significant digits, so that a call never reads as free."""
    if amount <= 0:
        return "$0"
    places = 2 if amount >= 1 else 2 - math.floor(math.log10(amount))
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


def cost(usage: Mapping[str, Any]) -> str:
    """The cost in one of the API's Usage objects. Unknown is never shown as zero."""
    if not usage["cost_is_lower_bound"]:
        return dollars(usage["cost_usd"])
    if usage["cost_usd"]:
        return f"≥ {dollars(usage['cost_usd'])}"
    return "unpriced" if usage["unpriced_calls"] else "no usage"


def duration(milliseconds: float) -> str:
    if milliseconds < 999.5:
        return f"{milliseconds:.{1 if milliseconds < 10 else 0}f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes:,} min {seconds} s"
