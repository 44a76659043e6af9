"""`jurat judge`."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from jurat.errors import UnavailableError, UsageError
from jurat.figures import dollars
from jurat_judge import Judge, Judgement
from jurat_judge.agreement import Outcomes, agreement
from jurat_judge.rows import Row, read_rows
from jurat_server.cli import output
from jurat_server.client import connect
from jurat_server.settings import Places

_ROWS_A_REPORT = 100
_ROWS_AHEAD_A_WORKER = 4


def judge_file(judge: Judge, file: Path, as_json: bool) -> None:
    outcomes, cost, exit_code = Outcomes(), 0.0, 0
    # No progress bar: it would overwrite that of the model's download.
    for number, (row, judgement) in enumerate(_judged(judge, read_rows(file)), 1):
        if row.problem:
            output.tell(row.problem)
            exit_code = UsageError.exit_code
        elif judgement.worth_retrying:
            exit_code = exit_code or UnavailableError.exit_code
        if row.label is not None:
            outcomes[judgement.verdict, row.label] += 1
        cost += judgement.cost_usd
        _show(row.id, judgement, as_json)
        if as_json and number % _ROWS_A_REPORT == 0:
            output.tell(f"Judged {number:,} rows.")
    if cost:
        output.tell(f"Judging cost {dollars(cost)}.")
    if outcomes:
        output.tell(_against_labels(outcomes))
    if exit_code:
        sys.exit(exit_code)


def judge_trace(judge: Judge, places: Places, trace_id: str, as_json: bool) -> None:
    """Judges here, with this command's key and options, and not with the server's."""
    path = f"traces/{quote(trace_id, safe='')}"
    with connect(places) as api:
        trace = api.get(path, attributes=False)
        judgement = judge.check(
            trace["answer"] or "",
            trace["evidence"],
            **{key: trace[key] for key in ("question", "instructions", "evidence_is_partial")},
        )
        seen = {"seen": trace["fingerprint"]}
        api.request("PUT", f"/api/v1/{path}/judgement", params=seen, json=asdict(judgement))
    _show(trace["trace_id"], judgement, as_json)
    if judgement.worth_retrying:
        sys.exit(UnavailableError.exit_code)


def _judged(judge: Judge, rows: Iterable[Row]) -> Iterator[tuple[Row, Judgement]]:
    """In the file's order, reading only a little ahead."""

    def check(row: Row) -> tuple[Row, Judgement]:
        if row.problem:
            return row, judge.unscored(row.problem)
        return row, judge.check(
            row.answer, row.evidence, question=row.question, instructions=row.instructions
        )

    workers = judge.backend.concurrency
    pool, pending = ThreadPoolExecutor(workers), deque[Future[tuple[Row, Judgement]]]()
    try:
        for row in rows:
            pending.append(pool.submit(check, row))
            while pending and (pending[0].done() or len(pending) > workers * _ROWS_AHEAD_A_WORKER):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _against_labels(outcomes: Outcomes) -> str:
    found = agreement(outcomes)
    rates = {
        "Unfaithful answers caught (sensitivity)": found.sensitivity,
        "Faithful answers passed (specificity)": found.specificity,
        "Undecided, and left out of both": found.undecided,
    }
    lines = (f"  {name:<41}{rate or 'no such answers'}" for name, rate in rates.items())
    return "\n".join([f"Against the file's {found.labels:,} labels, with 95% intervals:", *lines])


def _show(id: object, judgement: Judgement, as_json: bool) -> None:
    lines = [f"{id}: {judgement.verdict}" + (f" ({judgement.reason})" if judgement.reason else "")]
    for claim in judgement.claims:
        lines.append(f"  {claim.verdict:<12} {' '.join(claim.text.split())}")
        if claim.reason and claim.verdict != "supported":
            lines.append(f"  {'':<12} ({' '.join(claim.reason.split())})")
    output.result(as_json, {"id": id, **asdict(judgement)}, "\n".join(lines))
