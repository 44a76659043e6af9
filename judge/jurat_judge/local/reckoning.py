"""Says whether a claim's figure is in the evidence, or can be worked out from it.

This is a hint to the model and never a verdict: the right figure may be in the wrong record.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from jurat_judge.figures import Figure

Standing = Literal["found", "restated", "derived", "loosely derived", "missing"]
Values = NDArray[np.float64]

# Cents or percentages, thousands, millions and billions.
_DECIMAL = np.array([1, 100, 1e3, 1e6, 1e9])
_SCALES = {
    "": _DECIMAL,
    "time": np.array([1, 1e3, 60, 6e4, 3600, 24, 86400, 7, 12, 365]),
    "size": np.array([1, 1e3, 1e6, 1e9, 1024, 1024**2, 1024**3]),
}
_MOST_OPERANDS = 80
_MOST_COLUMNS = 80
_MOST_IN_A_SUBSET_SUM = 8
_NEIGHBOURS = np.array([*range(-10, 0), *range(1, 11)])
# A match means little if many of the figure's neighbours would have matched too.
_MOST_NEIGHBOURS = 5


class Reckoner:
    def __init__(self, figures: Sequence[Figure], amounts: Iterable[tuple[str, float]]) -> None:
        self._by_kind: dict[str, list[float]] = defaultdict(list)
        for figure in figures:
            self._by_kind[figure.kind].append(figure.value)
            if figure.may_be_later and figure.value:
                self._by_kind["later"].append(figure.value + 720)
        self._plain = {*self._by_kind["number"], *self._by_kind["name"]}
        self._days = {figure.day_of_month for figure in figures if figure.kind == "date"}
        self._amounts = amounts

    def standing(self, figure: Figure, digits: Sequence[float] = ()) -> Standing:
        """`digits` are the evidence's bare runs of digits, as in a date written 3/9."""
        if figure.kind in ("time", "date"):
            return self._moment(figure)
        if figure.value in self._plain:
            return "found"
        if figure.kind == "name":
            return "found" if figure.value in self._days else "missing"
        if self._is_restated(figure):
            return "restated"
        standing: Standing = "missing"
        if figure.value in digits or figure.value in self._days:
            standing = "loosely derived"
        for results in (np.sort(self._totals), self._simple_results, self._other_results):
            for step in figure.roundings:
                if _near(results, np.array([figure.value]), step)[0]:
                    rivals = _near(results, figure.value + _NEIGHBOURS * step, step).sum()
                    if rivals <= _MOST_NEIGHBOURS:
                        return "derived"
                    standing = "loosely derived"
        return standing

    def _moment(self, figure: Figure) -> Standing:
        known = self._by_kind[figure.kind]
        if figure.value in known:
            return "found"
        if figure.kind == "date":
            days = np.add.outer(known[:_MOST_OPERANDS], self._operands)
            return "loosely derived" if figure.value in days else "missing"
        if figure.may_be_later and figure.value + 720 in known:
            return "found"
        hour, minute = divmod(figure.value, 60)
        dotted = {round(hour + minute / 100, 2), round(hour % 12 + minute / 100, 2)} & self._plain
        if figure.value in self._by_kind["later"] or (dotted and minute):
            return "restated"
        later = np.add.outer(known[:_MOST_OPERANDS], np.append(self._operands, self._operands * 60))
        return "loosely derived" if dotted or figure.value in later else "missing"

    def _is_restated(self, figure: Figure) -> bool:
        """The same amount in another unit, or rounded."""
        given = np.array(self._by_kind["number"])
        scales = _SCALES[figure.measures]
        scaled = np.append(np.outer(given, scales), np.outer(given, 1 / scales))
        if figure.value < 10 and figure.step == 1:
            # Some scaling rounds to almost any single digit.
            rounded = _near(np.sort(given), np.array([figure.value]), 1)[0]
            return bool(rounded or np.isclose(scaled, figure.value).any())
        coarse = np.sort(np.append(np.outer(given, 1 / scales), given * 100))
        wanted = np.array([figure.value])
        return bool(
            _near(np.sort(scaled), wanted, min(figure.step, figure.value / 100))[0]
            or any(_near(coarse, wanted, step)[0] for step in figure.roundings)
        )

    @cached_property
    def _columns(self) -> list[list[float]]:
        columns: dict[str, list[float]] = defaultdict(list)
        for column, amount in self._amounts:
            columns[column].append(amount)
        return nlargest(_MOST_COLUMNS, columns.values(), key=len)

    @cached_property
    def _operands(self) -> Values:
        return np.array(list(dict.fromkeys(self._by_kind["number"]))[:_MOST_OPERANDS])

    @cached_property
    def _totals(self) -> Values:
        """Of each column, and of each product of two columns, such as quantity and price."""
        columns = [np.array(column) for column in self._columns if len(column) > 1]
        pairs = combinations([column for column in columns if (column != 1).any()][:12], 2)
        products = [a @ b for a, b in pairs if len(a) == len(b)]
        return np.array([*(column.sum() for column in columns), *products])

    @cached_property
    def _simple_results(self) -> Values:
        a, b = _pairs(self._operands)
        means = [np.mean(column) for column in self._columns]
        minutes = np.subtract(*_pairs(np.unique(self._by_kind["time"])[:_MOST_OPERANDS]))
        days = np.subtract(*_pairs(np.unique(self._by_kind["date"])[:_MOST_OPERANDS]))
        amounts = np.concatenate([a + b, a - b, self._totals, means])
        return _sorted(amounts, amounts / 100, minutes, minutes / 60, days)

    @cached_property
    def _other_results(self) -> Values:
        given = np.append(self._operands, self._totals)
        a, b = _pairs(given)
        few = self._operands[:25]
        sums = np.add(*_pairs(few))
        amounts = [a + b, a - b, a * b, np.add.outer(sums, few).ravel()]
        amounts.append(np.subtract(*_pairs(np.cumsum([0, *self._by_kind["number"][:200]]))))
        for column in self._columns:
            subsets = np.zeros(1)
            for amount in column[:_MOST_IN_A_SUBSET_SUM]:
                subsets = np.append(subsets, subsets + amount)
            amounts.append(subsets)
        summed = np.concatenate(amounts)
        with np.errstate(all="ignore"):
            ratios = np.append(a / b, b / a)
            shares = [ratios * 100, (ratios - 1) * 100, a / (a + b) * 100, b / (a + b) * 100]
        percentages = [a * b / 100, a * (1 - b / 100), b * (1 - a / 100)]
        percentages += [a * (1 + b / 100), b * (1 + a / 100), given * 1.8 + 32, (given - 32) / 1.8]
        large = self._simple_results[self._simple_results >= 1e4]
        return _sorted(
            summed, summed / 100, ratios, *shares, *percentages, large / 1e3, large / 1e6
        )


def _pairs(values: Values) -> tuple[Values, Values]:
    first, second = np.triu_indices(len(values), 1)
    return values[first], values[second]


def _sorted(*groups: Values) -> Values:
    values = np.abs(np.concatenate(groups))
    return np.sort(values[np.isfinite(values)])


def _near(ordered: Values, wanted: Values, step: float) -> NDArray[np.bool_]:
    """For each wanted value, whether some value rounds to it."""
    half = step * 0.500001
    return np.searchsorted(ordered, wanted + half) > np.searchsorted(ordered, wanted - half)
