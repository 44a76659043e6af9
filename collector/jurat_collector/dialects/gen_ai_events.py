"""Content sent as span events or log records: one for each message, or one with all details."""

from typing import Any

from jurat.messages import as_text
from jurat_collector.dialects.values import content_blocks, label, tool_result
from jurat_collector.json_text import parsed_object
from jurat_collector.record import Attributes, Event, Record
from jurat_collector.step import Step
from jurat_collector.transcript import Transcript

_DETAILS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"


def with_details(record: Record) -> Attributes:
    """The record's attributes, and those that its sender moved into events."""
    merged: Attributes = {}
    for event in record.events:
        if event.name in _DETAILS:
            merged |= _payload(event)
    return merged | record.attributes if merged else record.attributes


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    inputs: list[object] = []
    outputs: list[object] = []
    for event in record.events:
        if event.name == "exception" and step.failed and not record.status_message:
            step.error = label(event.attributes, "exception.message") or step.error
        elif event.name in _ROLES:
            payload = _payload(event)
            if step.kind == "tool":
                step.arguments = step.arguments or as_text(payload.get("content"))
            else:
                role = _ROLES[event.name]
                inputs.append(
                    {**payload, "role": role, "content": content_blocks(payload.get("content"))}
                )
        elif event.name == _CHOICE:
            message = _payload(event).get("message")
            if step.kind == "tool":
                step.result = step.result or tool_result(message)
            elif isinstance(message, dict):
                outputs.append({"role": "assistant", **message})
            else:
                outputs.append({"role": "assistant", "content": content_blocks(message)})
    if inputs and all(message.role == "system" for message in step.inputs):
        step.inputs += transcript.read(inputs, "user")
    step.outputs = step.outputs or transcript.read(outputs, "assistant")


def _payload(event: Event) -> dict[str, Any]:
    body = parsed_object(event.body or event.attributes.get("gen_ai.event.content"))
    return {**event.attributes, **body}
