"""Finds the numbers, times and dates in a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

MONTHS = (
    "January February March April May June July August September October November December"
).split()

_SPELLED = dict(
    zip(
        "zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
        " sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
        " twice".split(),
        [0, *range(2, 20), *range(20, 100, 10), 2],
        strict=True,
    )
)
_UNITS = {"one": 1} | {word: value for word, value in _SPELLED.items() if 2 <= value <= 9}
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]}|t)?" for month in MONTHS)
_FIGURE = re.compile(
    rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH})\b"
    rf"|\b(?P<month_first>{_MONTH})\.? (?P<day_last>\d\d?)(?:st|nd|rd|th)?\b(?!:\d|[.,]\d\d\d)"
    r"|(?<![\d.:])(?P<hour>[01]?\d|2[0-4])(?:(?::(?P<minute>[0-5]?\d)(?::\d\d)?(?!\d)"
    r"|(?:\.(?P<dotted>[0-5]\d))?(?=(?: ?(?:to|until|and|[-\u2013]) ?\d\d?(?:[:.]\d\d)?)?"
    r" ?(?i:[ap]\.?m\b)))(?: ?(?P<half>(?i:[ap]))\.?(?i:m)\b)?)"
    r"|(?P<code>\d+(?:\.\d+){2,}|\d{16,})"
    r"|(?P<whole>\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d+)(?:(?:\.|,(?=\d\d?\b))(?P<fraction>\d{1,15}))?"
    rf"|\b(?P<word>(?i:{'|'.join(_SPELLED)}|noon|midnight))(?:-(?P<unit>{'|'.join(_UNITS)}))?\b"
)
_NAME_BEFORE = re.compile(r"(?:[^\W\d]-?|#)$")
_ORDINAL = re.compile(r"(st|nd|rd|th)\b")
_MEASURE = re.compile(r"\W?(?:(?P<time>sec|min|hour|hr|day|week|month|year|[hs]\b)|[kKMGT]i?B)")
_MONTH_NUMBERS = {month[:3]: number for number, month in enumerate(MONTHS)}
_DAYS_BEFORE = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334)


@dataclass(frozen=True, slots=True)
class Figure:
    """A time's value is minutes into the day, and a date's is days into the year.

    A name is digits that count nothing, as in "A-117", "2.4.1" or "the 12th".
    """

    kind: Literal["number", "name", "time", "date"]
    value: float
    start: int
    end: int
    # The place value of its last digit.
    step: float = 1.0
    # A time with no am or pm may be twelve hours later.
    may_be_later: bool = False
    day_of_month: int = 0
    measures: Literal["time", "size", ""] = ""

    @property
    def roundings(self) -> list[float]:
        """How finely it may have been rounded: 1,200 may be to the unit, the ten or the hundred."""
        steps = [self.step]
        while self.step == 1 and self.value >= 50 * steps[-1] and not self.value % (10 * steps[-1]):
            steps.append(10 * steps[-1])
        return steps


def figures_in(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        start, end = match.span()
        if month := match["month"] or match["month_first"]:
            day = int(match["day"] or match["day_last"])
            days = _DAYS_BEFORE[_MONTH_NUMBERS[month[:3]]] + day
            yield Figure("date", days, start, end, day_of_month=day)
        elif match["hour"]:
            hour, half = int(match["hour"]), (match["half"] or "").lower()
            hour = hour % 12 + 12 * (half == "p") if half else hour % 24
            minutes = 60 * hour + int(match["minute"] or match["dotted"] or 0)
            yield Figure("time", minutes, start, end, may_be_later=not half and hour < 12)
        elif match["code"]:
            yield Figure("name", int(match["code"].replace(".", "0")[-15:]), start, end)
        elif match["whole"]:
            fraction = match["fraction"] or ""
            value = float(f"{match['whole'].replace(',', '')}.{fraction}")
            if _NAME_BEFORE.search(text[max(start - 2, 0) : start]) or _ORDINAL.match(text, end):
                yield Figure("name", value, start, end)
            else:
                yield _number(value, match, 10 ** -len(fraction))
        elif (word := match["word"].lower()) in _SPELLED:
            yield _number(_SPELLED[word] + _UNITS.get(match["unit"], 0), match, 1)
        else:
            yield Figure("time", 720 * (word == "noon"), start, end)


def _number(value: float, match: re.Match[str], step: float) -> Figure:
    unit = _MEASURE.match(match.string, match.end())
    if not unit:
        return Figure("number", value, *match.span(), step)
    return Figure("number", value, *match.span(), step, measures="time" if unit["time"] else "size")
