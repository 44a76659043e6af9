"""Writes amounts and outcomes for people to read."""

import math
from collections.abc import Mapping
from typing import Any

OUTCOME_TITLES = {
    "passed": "Passed",
    "failed": "Failed",
    "no_regression": "No regression detected",
    "regression": "Regression",
    "could_not_measure": "Could not measure",
}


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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def version_name(version: object) -> str:
    """Our own versions are numbers. A sender's may be any text."""
    return f"v{version}" if str(version).isdecimal() else str(version)


def duration(milliseconds: float) -> str:
    if milliseconds < 999.5:
        return f"{milliseconds:.{1 if 0 < milliseconds < 10 else 0}f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes:,} min {seconds} s"
