"""Judging on request, people's labels and notes, and how well judge and people agree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query
from pydantic import BaseModel, Field, StringConstraints

from jurat_collector.queries import detail, review
from jurat_collector.queries.filters import TraceFilter, TraceId
from jurat_collector.store import judgements, labels
from jurat_judge import Judgement, agreement
from jurat_judge.agreement import Agreement, Outcomes, Rate
from jurat_server.judging import judged
from jurat_server.service import Service
from jurat_server.settings import BackendName
from jurat_server.state.notes import Note

_QUEUE_LENGTH = 20

Fingerprint = Annotated[
    str,
    Query(
        pattern="^([0-9a-f]{16})?$",
        description="The trace's, as it was read. If it has changed since, the reply is 409.",
    ),
]


class Label(BaseModel):
    faithful: bool | None = Field(description="Null takes the label back.")
    drawn: bool = Field(False, description="The review queue chose this trace.")


class NewNote(BaseModel):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class Judged(BaseModel):
    trace_id: TraceId
    fingerprint: str = Field(pattern="^[0-9a-f]{16}$")
    judgement: Judgement


class JudgeAgreement(BaseModel):
    judge: str
    drawn: Agreement = Field(description="On the labels from the review queue.")
    all: Agreement = Field(description="On every label. People tend to mark what looks wrong.")


class Faithfulness(BaseModel):
    verdicts: dict[str, int]
    judged: Rate | None = Field(description="By the judge alone. Uncertain counts as half.")
    corrected: Rate | None = Field(description="Null until there are enough drawn labels.")
    drawn_labels: int
    drawn_labels_needed: int
    judges: list[JudgeAgreement]


class Queue(BaseModel):
    trace_ids: list[str]


def router(service: Service) -> APIRouter:
    routes, store = APIRouter(), service.store

    def fingerprint_of(trace_id: str, seen: str = "") -> int:
        current = int(service.stored_trace(trace_id, "fingerprint")["fingerprint"])
        if seen and int(seen, 16) != current:
            raise HTTPException(409, "The trace has changed since it was read: try again.")
        return current

    @routes.post("/traces/{trace_id}/judgement")
    def judge_again(trace_id: TraceId, backend: BackendName = "local") -> Judgement:
        """Judge it now. `claude` sends its content to Anthropic, within the day's budget."""
        fingerprint = fingerprint_of(trace_id)
        judgement = judged(service.judges.of(backend), detail.content(store, trace_id))
        judgements.write(store, trace_id, fingerprint, asdict(judgement))
        return judgement

    @routes.put("/traces/{trace_id}/judgement", status_code=204)
    def put_judgement(trace_id: TraceId, judgement: Judgement, seen: Fingerprint = "") -> None:
        """Store a judgement that was made elsewhere, as by `jurat judge --trace`."""
        judgements.write(store, trace_id, fingerprint_of(trace_id, seen), _checked(judgement))

    @routes.put("/judgements", status_code=204)
    def put_judgements(judged: list[Judged]) -> None:
        """Store several. Each shows for as long as its fingerprint is its trace's."""
        rows = [(one.trace_id, int(one.fingerprint, 16), _checked(one.judgement)) for one in judged]
        judgements.write_all(store, rows)

    @routes.put("/traces/{trace_id}/label", status_code=204)
    def put_label(trace_id: TraceId, label: Label, seen: Fingerprint = "") -> None:
        """Say whether the answer is faithful to its evidence."""
        labels.write(store, trace_id, fingerprint_of(trace_id, seen), label.faithful, label.drawn)

    @routes.get("/traces/{trace_id}/notes")
    def get_notes(trace_id: TraceId) -> list[Note]:
        return service.state.notes.of(trace_id)

    @routes.post("/traces/{trace_id}/notes", status_code=201)
    def add_note(trace_id: TraceId, note: NewNote) -> list[Note]:
        fingerprint_of(trace_id)
        service.state.notes.add(trace_id, note.text)
        return get_notes(trace_id)

    @routes.delete("/traces/{trace_id}/notes/{note_id}", status_code=204)
    def remove_note(trace_id: TraceId, note_id: Annotated[int, Path(ge=1, lt=2**31)]) -> None:
        service.state.notes.remove(trace_id, note_id)

    @routes.get("/review-queue")
    def get_queue(wanted: Annotated[TraceFilter, Query()]) -> Queue:
        """Judged answers drawn at random. Label them in order, with `drawn` set."""
        return Queue(trace_ids=review.queue(store, wanted, agreement.BELIEFS, _QUEUE_LENGTH))

    @routes.get("/faithfulness")
    def get_faithfulness(wanted: Annotated[TraceFilter, Query()]) -> Faithfulness:
        """The share of faithful answers, and the judge's errors by people's labels."""
        tallies = review.tallies(store, wanted)
        verdicts = Counter[str]()
        for tally in tallies:
            verdicts[tally.verdict] += tally.answers
        drawn = _outcomes([t for t in tallies if t.drawn and t.verdict in agreement.BELIEFS])
        return Faithfulness(
            verdicts=verdicts,
            judged=agreement.judged_rate(verdicts),
            corrected=agreement.corrected_rate(verdicts, drawn),
            drawn_labels=drawn.total(),
            drawn_labels_needed=agreement.LEAST_DRAWN_LABELS,
            judges=[
                _agreement(judge, [tally for tally in tallies if tally.judge == judge])
                for judge in dict.fromkeys(t.judge for t in tallies if t.label is not None)
            ],
        )

    return routes


def _checked(judgement: Judgement) -> dict[str, Any]:
    scores = [judgement.score or 0, *(claim.score for claim in judgement.claims)]
    if not all(0 <= score <= 1 for score in scores):
        raise HTTPException(422, "A score must be from 0 to 1.")
    return asdict(judgement)


def _agreement(judge: str, tallies: Sequence[review.Tally]) -> JudgeAgreement:
    drawn = agreement.agreement(_outcomes([tally for tally in tallies if tally.drawn]))
    return JudgeAgreement(judge=judge, drawn=drawn, all=agreement.agreement(_outcomes(tallies)))


def _outcomes(tallies: Sequence[review.Tally]) -> Outcomes:
    outcomes = Outcomes()
    for tally in tallies:
        if tally.label is not None:
            outcomes[tally.verdict, tally.label] += tally.answers
    return outcomes
