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


def judge_file(file: Path, as_json: bool) -> None:
    judge, unreadable = Judge(), False
    with output.progress() as progress:
        for row in progress.track(read_rows(file), description="Judging"):
            if row.problem:
                output.tell(row.problem)
                unreadable = True
                _show(row.id, Judgement("unscored", judge.name, reason=row.problem), as_json)
            else:
                _show(row.id, judge.check(row.answer, row.evidence), as_json)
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
