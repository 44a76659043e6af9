"""One trace in full. Its figures are the stored ones, so they agree with every total."""

import math
from collections.abc import Collection
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from jurat.messages import Message, PartKind
from jurat_collector.json_text import parsed
from jurat_collector.queries.filters import moment
from jurat_collector.queries.listing import SUMMARY_COLUMNS, TraceFacts, facts_of
from jurat_collector.queries.usage import SUMMED, Usage
from jurat_collector.settling.settle import Content, Outline, content_of, outline
from jurat_collector.settling.trace_steps import TraceSteps
from jurat_collector.step import StepKind
from jurat_collector.store import judgements, labels
from jurat_collector.store import records as record_table
from jurat_collector.store import traces as trace_table
from jurat_collector.store.connection import Row, Store, id_list

_CALL_COLUMNS = ("span_id", "model", "spans", *SUMMED.values())


class PartView(BaseModel):
    kind: PartKind
    text: str
    call_id: str
    tool: str
    is_error: bool


class MessageView(BaseModel):
    role: str
    parts: list[PartView]


class RawSpan(BaseModel):
    """What the sender wrote. A number that JSON cannot hold is text."""

    scope: str
    resource: dict[str, Any]
    attributes: dict[str, Any]
    events: list[dict[str, Any]] = Field(description="Its span events and its log records.")


class SpanView(BaseModel):
    span_id: str
    record_id: str = Field(
        description="The span that was sent. A call in a log record has its parent's."
    )
    parent_span_id: str | None
    depth: int
    name: str
    kind: StepKind
    start: datetime
    duration_ms: float
    is_error: bool
    error: str
    agent: str
    model: str | None
    tool: str | None
    usage: Usage | None = Field(description="Set on the one span that a model call is counted on.")
    same_call_as: str | None = Field(description="That span, if this one only repeats its call.")
    input: list[MessageView] = Field(description="The messages that no earlier call was given.")
    repeated_messages: int = Field(description="How many more it was given.")
    output: list[MessageView]
    arguments: str
    result: str | None
    attributes: dict[str, Any] | None = Field(description="Null with `attributes=false`.")


class EvidenceView(BaseModel):
    tool: str
    arguments: Any = Field(description="JSON, or text where the sender recorded no JSON.")
    result: str
    is_error: bool
    span_id: str


class ScoreView(BaseModel):
    name: str
    value: float | None
    label: str
    explanation: str
    span_id: str
    response_id: str


class TraceContent(TraceFacts):
    question: str
    instructions: str = Field(description="The system prompt, and the user's other messages.")
    answer: str | None
    evidence: list[EvidenceView]
    evidence_is_partial: bool
    fingerprint: str = Field(description="Changes with the answer or its evidence.")
    branches: list[StepKind] = Field(description="The kinds of the spans right under the root.")


class TraceDetail(TraceContent):
    judgement: dict[str, Any] | None = Field(description="Null until judged.")
    label: bool | None = Field(description="Whether a person found the answer faithful.")
    scores: list[ScoreView]
    counted_in: list[str] = Field(description="Traces that bear the cost of calls shown here.")
    spans: list[SpanView]


def content(store: Store, trace_id: str) -> Content:
    return content_of(load(store, trace_id))


def contents(store: Store, trace_ids: Collection[str]) -> list[TraceContent]:
    """Leaves out a trace that has spans which its figures do not count yet."""
    rows = store.rows(
        f"SELECT {SUMMARY_COLUMNS} FROM traces PREWHERE trace_id IN {id_list(trace_ids)}"
        " WHERE NOT withdrawn ORDER BY revision DESC LIMIT 1 BY trace_id"
    )
    steps = {row["trace_id"]: TraceSteps(row["trace_id"]) for row in rows}
    for record in record_table.of_traces(store, steps):
        steps[record.trace_id].add(record)
    return [
        TraceContent(**_content_fields(row, outline(steps[row["trace_id"]])))
        for row in rows
        if row["usage_spans"] == steps[row["trace_id"]].span_count
    ]


def trace(store: Store, trace_id: str, *, with_attributes: bool) -> TraceDetail | None:
    calls = ", ".join(f"`calls.{column}`" for column in _CALL_COLUMNS)
    if not (row := trace_table.newest(store, trace_id, f"{SUMMARY_COLUMNS}, counted_in, {calls}")):
        return None
    attributes: dict[str, dict[str, Any]] = {}
    found = load(store, trace_id, attributes if with_attributes else None)
    return TraceDetail(
        **_content_fields(row, found),
        judgement=judgements.read(store, trace_id, row["fingerprint"]),
        label=labels.read(store, trace_id, row["fingerprint"]),
        scores=_scores(store, found),
        counted_in=row["counted_in"],
        spans=_spans(found, row, attributes),
    )


def raw_span(store: Store, trace_id: str, span_id: str) -> RawSpan | None:
    records = {r.encoded: r for r in record_table.of_traces(store, [trace_id], span_id)}.values()
    spans = [record for record in records if record.signal == "traces"]
    if not spans:
        return None
    span = max(spans, key=lambda record: (record.end_ns, len(record.encoded)))
    events = span.events + [r.events[0] for r in records if r.signal == "logs"]
    return RawSpan(
        scope=span.origin.scope,
        resource=_finite(span.origin.resource),
        attributes=_finite(span.attributes),
        events=[_finite(event._asdict()) for event in sorted(events, key=lambda e: e.time_ns)],
    )


def _content_fields(row: Row, found: Outline) -> Row:
    said = content_of(found)
    evidence = [
        EvidenceView(
            tool=entry.tool,
            arguments=_finite(parsed(entry.arguments)),
            result=entry.result,
            is_error=entry.is_error,
            span_id=entry.span_id,
        )
        for entry in said.evidence
    ]
    return facts_of(row) | {
        "question": said.question,
        "instructions": said.instructions,
        "answer": said.answer,
        "evidence": evidence,
        "evidence_is_partial": said.evidence_is_partial,
        "fingerprint": f"{row['fingerprint']:016x}",
        "branches": [node.step.kind for node in found.nodes if node.depth == 1],
    }


def load(
    store: Store, trace_id: str, attributes: dict[str, dict[str, Any]] | None = None
) -> Outline:
    steps = TraceSteps(trace_id)
    for record in record_table.of_traces(store, [trace_id]):
        steps.add(record)
        if attributes is not None and record.signal == "traces":
            attributes.setdefault(record.span_id, {}).update(_finite(record.attributes))
    return outline(steps)


def _spans(found: Outline, row: Row, attributes: dict[str, dict[str, Any]]) -> list[SpanView]:
    by_call = zip(*(row[f"calls.{column}"] for column in _CALL_COLUMNS), strict=True)
    counted = {call[0]: dict(zip(_CALL_COLUMNS, call, strict=True)) for call in by_call}
    call_of = {node: call for call in found.calls for node in call.reports}
    told: set[Message] = set()
    views = []
    for node in found.nodes:
        call = call_of.get(node)
        is_copy = call is not None and call.step.span_id != node.step.span_id
        if is_copy and node.step.is_log:
            continue
        step = call.step if call and not is_copy else node.step
        inputs, outputs = ((), ()) if is_copy else (step.inputs, step.outputs)
        new = [message for message in inputs if step.kind != "model" or message not in told]
        if step.kind == "model":
            told.update(new, outputs)
        figures = counted.get(step.span_id)
        views.append(
            SpanView(
                span_id=step.span_id,
                record_id=step.parent_id if node.step.is_log else node.step.span_id,
                parent_span_id=step.parent_id or None,
                depth=node.depth,
                name=step.name,
                kind=step.kind,
                start=moment(step.start_ns),
                duration_ms=(step.end_ns - step.start_ns) / 1e6,
                is_error=step.failed,
                error=step.error,
                agent=node.agent,
                model=figures["model"] if figures else step.request_model or None,
                tool=(step.tool or step.name) if step.kind == "tool" else None,
                usage=_usage(figures) if figures else None,
                same_call_as=call.step.span_id if call and is_copy else None,
                input=[_message(message) for message in new],
                repeated_messages=len(inputs) - len(new),
                output=[_message(message) for message in outputs],
                arguments=step.arguments,
                result=step.result,
                attributes=attributes.get(step.span_id),
            )
        )
    return views


def _usage(call: Row) -> Usage:
    sums = {name: call[column] for name, column in SUMMED.items()}
    return Usage(spans=call["spans"], traces=1, model_calls=1, **sums)


def _message(message: Message) -> MessageView:
    return MessageView(role=message.role, parts=[PartView(**p._asdict()) for p in message.parts])


def _scores(store: Store, found: Outline) -> list[ScoreView]:
    """Those sent in this trace, and those sent from anywhere about one of its responses."""
    rows = store.rows(
        "SELECT DISTINCT name, value, label, explanation, span_id, response_id, time_ns FROM scores"
        " WHERE trace_id = {id:String} OR response_id IN {responses:Array(String)}"
        " ORDER BY time_ns, name",
        {
            "id": found.source.trace_id,
            "responses": [call.step.response_id for call in found.calls if call.step.response_id],
        },
    )
    return [ScoreView.model_validate(row) for row in rows]


def _finite(value: Any, depth: int = 0) -> Any:
    """NaN and the infinities become text, as does nesting that the serialiser would refuse."""
    if isinstance(value, float) and not math.isfinite(value):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(value)]
    if not isinstance(value, dict | list):
        return value
    if depth > 64:
        return "[nested too deeply to show]"
    if isinstance(value, dict):
        return {key: _finite(item, depth + 1) for key, item in value.items()}
    return [_finite(item, depth + 1) for item in value]
