"""`jurat judge`."""

import sys
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from jurat.errors import UsageError
from jurat_judge import Judge, Judgement
from jurat_judge.rows import read_evidence, read_rows
from jurat_server.cli import output
from jurat_server.client import connect
from jurat_server.settings import Places

_ROWS_A_REPORT = 100


def judge_file(file: Path, as_json: bool) -> None:
    judge, unreadable = Judge(), False
    # No progress bar: it would overwrite that of the model's download.
    for number, row in enumerate(read_rows(file), 1):
        if row.problem:
            output.tell(row.problem)
            unreadable = True
            _show(row.id, Judgement("unscored", judge.name, reason=row.problem), as_json)
        else:
            _show(row.id, judge.check(row.answer, row.evidence), as_json)
        if as_json and number % _ROWS_A_REPORT == 0:
            output.tell(f"Judged {number:,} rows.")
    if unreadable:
        sys.exit(UsageError.exit_code)


def judge_trace(places: Places, trace_id: str, as_json: bool) -> None:
    with connect(places) as api:
        trace = api.get(f"traces/{quote(trace_id, safe='')}", attributes=False)
    evidence = [read_evidence(entry) for entry in trace["evidence"]]
    _show(trace["trace_id"], Judge().check(trace["answer"] or "", evidence), as_json)


def _show(id: object, judgement: Judgement, as_json: bool) -> None:
    lines = [f"{id}: {judgement.verdict}" + (f" ({judgement.reason})" if judgement.reason else "")]
    lines += [f"  {claim.verdict:<10} {' '.join(claim.text.split())}" for claim in judgement.claims]
    output.result(as_json, {"id": id, **asdict(judgement)}, "\n".join(lines))
