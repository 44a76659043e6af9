"""Logfire's instrumentation of model clients."""

from jurat.usage import NO_TOKENS, read_price_tier, read_usage
from jurat_collector.dialects.values import label
from jurat_collector.json_text import parsed_object
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step
from jurat_collector.transcript import Transcript

_TYPE = "logfire.span_type"

SIGNS = frozenset({_TYPE, "logfire.msg_template", "gen_ai.usage.raw"})


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    # The span's name is an unfilled template.
    step.name = label(attributes, "logfire.msg") or step.name
    if attributes.get(_TYPE) == "pending_span":
        # It only announces a span that will be sent when it ends.
        step.kind, step.tokens, step.inputs = "other", NO_TOKENS, ()
        return
    raw = parsed_object(attributes.get("gen_ai.usage.raw"))
    step.tokens = step.tokens.completed_by(read_usage(raw))
    step.price_tier = read_price_tier(raw) or step.price_tier
    step.ends_stream = step.kind == "model" and attributes.get(_TYPE) == "log"
