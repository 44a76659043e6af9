"""Each format of report that can be saved."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic_core import to_json, to_jsonable_python

from jurat_evals.reports import html, junit, layout, markdown
from jurat_evals.reports.report import Report, overall

Format = Literal["json", "markdown", "html", "junit"]

SUFFIXES: dict[str, Format] = {".json": "json", ".md": "markdown", ".html": "html", ".xml": "junit"}
_MOST_CASES = {"markdown": 25, "html": 1000}


def fields(reports: Sequence[Report]) -> dict[str, Any]:
    """A suite runs once for each of its agents, and the worst outcome is the whole's."""
    runs = [to_jsonable_python(report) for report in reports]
    cases = [case for run in runs for case in run.pop("cases")]
    return {"outcome": overall(reports), "cases": cases, "runs": runs}


def rendered(reports: Sequence[Report], form: Format, url: str) -> str:
    if form == "json":
        return to_json(fields(reports), indent=2).decode() + "\n"
    if form == "junit":
        return junit.document(reports)
    blocks = [
        block
        for report in reports
        for block in layout.of_run(report, url, _MOST_CASES[form], with_passes=form == "html")
    ]
    if form == "markdown":
        return markdown.document(blocks)
    return html.document(f"Jurat: {reports[0].suite}", blocks)
