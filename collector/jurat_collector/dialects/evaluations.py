"""`gen_ai.evaluation.result` events, on a span or as log records."""

import math

from jurat import attributes as names
from jurat.messages import as_text
from jurat_collector.dialects.values import label
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Score, Step
from jurat_collector.transcript import Transcript

EVENT = "gen_ai.evaluation.result"


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    step.scores = tuple(
        Score(
            name=label(event.attributes, "gen_ai.evaluation.name"),
            value=_number(event.attributes.get("gen_ai.evaluation.score.value")),
            label=label(event.attributes, "gen_ai.evaluation.score.label", names.ERROR_TYPE),
            explanation=as_text(event.attributes.get("gen_ai.evaluation.explanation")),
            span_id=record.span_id,
            response_id=label(event.attributes, names.RESPONSE_ID),
            time_ns=min(event.time_ns, 2**63 - 1),
        )
        for event in record.events
        if event.name == EVENT
    )
    if record.name == EVENT:
        # It may describe the call that it judges, but it is not a report of that call.
        step.kind, step.inputs, step.outputs = "other", (), ()


def _number(value: object) -> float | None:
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError:
        return None
    return number if math.isfinite(number) else None
