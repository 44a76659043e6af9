"""OpenInference (Arize), for model clients, LangChain and the OpenAI Agents SDK."""

from typing import Any

from jurat.message_shapes import result_text
from jurat.usage import counted, read_price_tier, read_usage
from jurat_collector.dialects.values import (
    documents_text,
    first,
    label,
    read_input_and_output,
    unflattened,
)
from jurat_collector.json_text import dig, parsed, parsed_object
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step, StepKind
from jurat_collector.transcript import Transcript

_KIND = "openinference.span.kind"
_T = "llm.token_count."
_KINDS: dict[str, StepKind] = {
    "LLM": "model",
    "EMBEDDING": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "RETRIEVER": "retrieval",
}
_HIDDEN = "__REDACTED__"

SIGNS = frozenset({_KIND, _T + "prompt", "llm.model_name"})


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    attributes = {key: value for key, value in attributes.items() if value != _HIDDEN}
    kind = label(attributes, _KIND).upper() or ("LLM" if step.kind == "other" else "")
    step.kind = _KINDS.get(kind, step.kind)
    step.is_embedding |= kind == "EMBEDDING"
    metadata = parsed_object(attributes.get("metadata"))
    step.session = step.session or label(metadata, "session_id", "thread_id")
    step.agent = step.agent or label(attributes, "agent.name") or label(metadata, "lc_agent_name")
    if kind == "CHAIN" and step.agent == step.name:
        step.kind = "agent"
    given, made = attributes.get("input.value"), attributes.get("output.value")
    if step.kind == "model":
        _read_call(attributes, parsed_object(made), step)
        # The flat keys are cut by the SDK's attribute limit, and they keep only one tool
        # result of each Anthropic message.
        if record.lost_attributes or '"tool_result"' in str(given):
            step.inputs = step.inputs or transcript.read(given, "user")
        if record.lost_attributes:
            step.outputs = step.outputs or transcript.read(made, "assistant")
        step.inputs = step.inputs or transcript.read(_messages(attributes, "input"), "user")
        step.outputs = step.outputs or transcript.read(_messages(attributes, "output"), "assistant")
    elif step.kind == "tool":
        step.tool = step.tool or label(attributes, "tool.name")
        step.call_id = (
            step.call_id or label(attributes, "tool.id") or label(metadata, "lc_tool_call_id")
        )
    elif step.kind == "retrieval":
        found = [item.get("document") for item in unflattened(attributes, "retrieval.documents")]
        step.result = step.result or documents_text(found)
    read_input_and_output(step, given, made, transcript)


def _read_call(attributes: Attributes, response: dict[str, Any], step: Step) -> None:
    # LangChain wraps the provider's response, and streams leave only its own summary.
    message = parsed_object(dig(response, "generations", 0, 0, "message", "kwargs"))
    raw = parsed_object(response.get("llm_output")) | parsed_object(
        message.get("response_metadata")
    )
    raw = raw if message else response
    asked = label(parsed_object(attributes.get("llm.invocation_parameters")), "model", "model_id")
    step.request_model = step.request_model or label(attributes, "llm.request.model_name") or asked
    step.response_model = (
        step.response_model
        or label(attributes, "llm.response.model_name", "llm.model_name", "embedding.model_name")
        or label(raw, "model", "model_version")
    )
    step.provider = step.provider or label(attributes, "llm.provider", "llm.system")
    step.response_id = step.response_id or label(raw, "id", "response_id", "responseId")
    step.price_tier = step.price_tier or read_price_tier(raw)
    flat = counted(
        attributes.get(_T + "prompt"),
        attributes.get(_T + "completion"),
        attributes.get(_T + "prompt_details.cache_read"),
        attributes.get(_T + "prompt_details.cache_write"),
        reasoning=attributes.get(_T + "completion_details.reasoning"),
        total=attributes.get(_T + "total"),
    )
    embedded = read_usage(first(raw, "usage", "token_usage", "usage_metadata", "usageMetadata"))
    summary = read_usage(message.get("usage_metadata"))
    step.tokens = flat.completed_by(embedded).completed_by(summary).completed_by(step.tokens)


def _messages(attributes: Attributes, side: str) -> list[object]:
    messages: list[object] = []
    for item in unflattened(attributes, f"llm.{side}_messages"):
        message = parsed_object(item.get("message"))
        blocks = [
            block
            for entry in message.get("contents") or ()
            if (block := parsed_object(dig(entry, "message_content"))).get("type") != "tool_use"
        ]
        if (text := message.get("content")) and not any(b.get("text") == text for b in blocks):
            blocks.append({"type": "text", "text": text})
        content: object = blocks or ""
        answers_call = "tool_call_id" in message
        if answers_call and str(text).startswith(('{"output": "', '{"result": "')):
            content = result_text(parsed(text))  # Gemini wants an object around each result.
        messages.append(
            {
                "role": "tool" if answers_call else message.get("role", "user"),
                "content": content,
                "name": message.get("name"),
                "tool_call_id": message.get("tool_call_id"),
                "tool_calls": [dig(call, "tool_call") for call in message.get("tool_calls") or ()],
            }
        )
    return messages
