"""Logfire's instrumentation of model clients and of the OpenAI Agents SDK."""

from jurat.usage import NO_TOKENS, read_price_tier, read_usage
from jurat_collector.dialects.values import label, read_input_and_output
from jurat_collector.json_text import parsed, parsed_object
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
    answered = step.failed or step.tokens.reported or step.response_id or step.ends_stream
    if step.kind == "model" and not (step.parent_id or answered):
        # The first half of a stream. With no parent, the half that counts is a trace of its own.
        step.kind, step.inputs = "other", ()
    if step.scope == "logfire.openai_agents":
        _read_agents_sdk(attributes, step, transcript)


def _read_agents_sdk(attributes: Attributes, step: Step, transcript: Transcript) -> None:
    template = label(attributes, "logfire.msg_template")
    given, made = attributes.get("input"), attributes.get("output")
    if template.startswith("Agent run:"):
        step.kind, step.agent = "agent", label(attributes, "name")
    elif template.startswith("Function:"):
        step.kind, step.tool = "tool", label(attributes, "name")
    elif response := parsed_object(attributes.get("response")):
        sent = parsed(attributes.get("raw_input"))
        given = {"model": "", "instructions": response.get("instructions"), "input": sent}
        made = response
    read_input_and_output(step, given, made, transcript)
