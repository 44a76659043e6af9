"""Charts over time. Each step of one is a link to its traces."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import quote

from jurat.figures import version_name
from jurat.markup import Html, tag
from jurat_dashboard.api import Json
from jurat_dashboard.markup import link, quiet

COLOURS = {
    "blue": "#5c7cfa",
    "orange": "#f08c3a",
    "teal": "#20b2a0",
    "purple": "#a873e8",
    "red": "#f0564f",
    "grey": "#8d96a0",
}


@dataclass(frozen=True)
class Measure:
    title: str
    colour: str
    # Of a bucket. None where there is nothing to measure.
    value: Callable[[Json], float | None]


def chart(
    series: Json,
    measures: Sequence[Measure],
    write: Callable[[float], str],
    filters: Json,
    *,
    as_lines: bool = False,
    top: float | None = None,
) -> Html:
    """Stacked bars, or lines. `filters` are those of the traces that a step leads to."""
    buckets = series["buckets"]
    values = [[measure.value(bucket) for measure in measures] for bucket in buckets]
    height = max if as_lines else sum
    top = top or _rounded_up(max((height(v or 0 for v in row) for row in values), default=0))
    columns = (
        link(
            *_marks(measures, row, top, as_lines),
            _tip(bucket, measures, row, write, _changes(series, bucket)),
            page="traces",
            css="changed " * bool(_changes(series, bucket)) + "late" * (2 * number > len(buckets)),
            **filters | {"from": bucket["start"], "to": bucket["end"]},
        )
        for number, (bucket, row) in enumerate(zip(buckets, values, strict=True))
    )
    lines = f'background-image:url("{_lines(measures, values, top)}")' if as_lines else ""
    levels = (write(top), write(top / 2), write(0)) if any(map(any, values)) else ()
    legend = (_key(measure) for measure in measures if len(measures) > 1)
    return tag(
        "div",
        tag("div", *map(quiet, levels), css="levels"),
        tag("div", *columns, css="plot", style=lines),
        tag("div", *_ends(buckets, tag("span", *legend, css="legend")), css="axis"),
        css="chart",
    )


def swatch(colour: str) -> Html:
    return tag("i", css="swatch", style=f"background:{COLOURS[colour]}")


def _key(measure: Measure) -> Html:
    return tag("span", swatch(measure.colour), quiet(measure.title))


def _marks(
    measures: Sequence[Measure], values: list[float | None], top: float, as_lines: bool
) -> list[Html]:
    return [
        tag(
            "b",
            css="dot" if as_lines else "bar",
            style=f"{'bottom' if as_lines else 'height'}:{value / top:.2%};"
            f"background:{COLOURS[measure.colour]}",
        )
        for measure, value in zip(measures, values, strict=True)
        if value or (as_lines and value is not None)
    ]


def _lines(measures: Sequence[Measure], values: list[list[float | None]], top: float) -> str:
    """As a picture behind the columns, since the page's sanitiser lets no SVG through."""
    paths = []
    for index, measure in enumerate(measures):
        measured = ((x, value) for x, row in enumerate(values) if (value := row[index]) is not None)
        points = " ".join(f"{x + 0.5},{1 - value / top:.4f}" for x, value in measured)
        paths.append(
            f'<polyline points="{points}" fill="none" stroke="{COLOURS[measure.colour]}"'
            ' stroke-width="1.5" stroke-linejoin="round" vector-effect="non-scaling-stroke"/>'
        )
    frame = f'viewBox="0 0 {len(values)} 1" preserveAspectRatio="none"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(paths)}</svg>'
    return f"data:image/svg+xml,{quote(svg)}"


def _tip(
    bucket: Json,
    measures: Sequence[Measure],
    values: list[float | None],
    write: Callable[[float], str],
    changes: list[str],
) -> Html:
    rows = (
        tag("span", _key(measure), write(value))
        for measure, value in zip(measures, values, strict=True)
        if value is not None
    )
    return tag(
        "span",
        tag("strong", f"{_time(bucket['start']):%b %d, %H:%M} UTC"),
        *rows,
        *(tag("span", f"New: {change}") for change in changes[:5]),
        css="tip",
    )


def _changes(series: Json, bucket: Json) -> list[str]:
    return [
        f"{change['agent']} {version_name(change['version'])}"
        for change in series["version_changes"]
        if _time(bucket["start"]) <= _time(change["at"]) < _time(bucket["end"])
    ]


def _ends(buckets: list[Json], legend: Html) -> list[Html]:
    if not buckets:
        return []
    start, end = _time(buckets[0]["start"]), _time(buckets[-1]["end"])
    form = "%b %d" if end - start > timedelta(days=3) else "%b %d, %H:%M"
    form = "%Y-%m-%d" if end - start > timedelta(days=300) else form
    return [quiet(f"{start:{form}}"), legend, quiet(f"{end:{form}}")]


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)


def _rounded_up(highest: float) -> float:
    """To a figure whose half is round too."""
    if highest <= 0:
        return 1
    unit = 10.0 ** math.floor(math.log10(highest))
    return next(unit * times for times in (1, 2, 4, 6, 8, 10, 20) if unit * times >= highest)
