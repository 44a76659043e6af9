"""OpenLLMetry (Traceloop), including its older attributes with one key for each message field."""

from jurat.message_shapes import result_text
from jurat.messages import as_text
from jurat_collector.dialects.values import (
    content_blocks,
    label,
    read_input_and_output,
    unflattened,
)
from jurat_collector.json_text import dig, parsed_object
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step, StepKind, Trust
from jurat_collector.transcript import Transcript

_KIND = "traceloop.span.kind"
_SESSION = "traceloop.association.properties.session_id"
_USER = "traceloop.association.properties.user_id"
_ANTHROPIC_SCOPE = "opentelemetry.instrumentation.anthropic"
_KINDS: dict[str, StepKind] = {"workflow": "agent", "agent": "agent", "tool": "tool"}

SIGNS = frozenset(
    {_KIND, _SESSION, _USER, _ANTHROPIC_SCOPE, "llm.request.type"}
    | {"gen_ai.prompt.0.content", "gen_ai.completion.0.content", "gen_ai.prompt.0.role"}
)


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    step.session = step.session or label(attributes, _SESSION)
    step.user = step.user or label(attributes, _USER)
    if step.scope == _ANTHROPIC_SCOPE:
        # On a stream it adds the opening event's output count to the final one.
        step.trust = Trust.MISCOUNTS
    if request_type := label(attributes, "llm.request.type"):
        step.kind, step.is_embedding = "model", "embedding" in request_type
    if _KIND in attributes and step.kind != "model":
        step.kind = _KINDS.get(label(attributes, _KIND), step.kind)
        name = label(attributes, "traceloop.entity.name")
        if step.kind == "agent":
            step.agent = step.agent or name
            step.version = step.version or label(attributes, "traceloop.entity.version")
        elif step.kind == "tool":
            step.tool = step.tool or name
        given, made = (attributes.get(f"traceloop.entity.{side}") for side in ("input", "output"))
        read_input_and_output(step, given, made, transcript)
        if step.kind == "tool":
            _unwrap_langchain_tool(step)
    if all(message.role == "system" for message in step.inputs):
        step.inputs += transcript.read(_messages(attributes, "gen_ai.prompt", "user"), "user")
    if not step.outputs:
        completions = _messages(attributes, "gen_ai.completion", "assistant")
        step.outputs = transcript.read(completions, "assistant")


def _unwrap_langchain_tool(step: Step) -> None:
    """Under LangChain it records all of the callback's parameters."""
    given = parsed_object(step.arguments)
    if "input_str" in given:
        step.arguments = as_text(given.get("inputs") or given["input_str"])
        step.call_id = step.call_id or as_text(dig(given, "kwargs", "tool_call_id"))
        if (made := parsed_object(step.result).get("output")) is not None:
            step.result = result_text(dig(made, "kwargs") or made)


def _messages(attributes: Attributes, prefix: str, role: str) -> list[object]:
    return [
        {"role": role, **message, "content": content_blocks(message.get("content"))}
        for message in unflattened(attributes, prefix)
    ]
