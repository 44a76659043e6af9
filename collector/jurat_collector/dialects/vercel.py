"""The Vercel AI SDK's `ai.*` spans: version 6, and version 7 with its legacy integration."""

from jurat.usage import counted, read_price_tier, read_usage
from jurat_collector.dialects.values import first, label, read_input_and_output
from jurat_collector.json_text import parsed, parsed_object
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step
from jurat_collector.transcript import Transcript

_OPERATION = "ai.operationId"
_U = "ai.usage."
_M = "ai.telemetry.metadata."

SIGNS = frozenset({_OPERATION})


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    operation = label(attributes, _OPERATION)
    step.agent = step.agent or label(attributes, "ai.telemetry.functionId")
    step.session = step.session or label(attributes, _M + "sessionId", _M + "session_id")
    step.user = step.user or label(attributes, _M + "userId", _M + "user_id")
    if operation == "ai.toolCall":
        step.kind = "tool"
        step.tool = label(attributes, "ai.toolCall.name")
        step.call_id = label(attributes, "ai.toolCall.id")
        given, made = attributes.get("ai.toolCall.args"), attributes.get("ai.toolCall.result")
        read_input_and_output(step, given, made, transcript)
        return
    step.is_embedding = "embed" in operation.lower()
    step.kind = "model" if ".do" in operation else "other" if step.is_embedding else "agent"
    step.request_model = label(attributes, "ai.model.id") or step.request_model
    step.response_model = label(attributes, "ai.response.model") or step.response_model
    step.response_id = label(attributes, "ai.response.id") or step.response_id
    step.provider = label(attributes, "ai.model.provider") or step.provider
    step.tokens = counted(
        first(attributes, _U + "inputTokens", _U + "promptTokens", _U + "tokens"),
        first(attributes, _U + "outputTokens", _U + "completionTokens"),
        first(attributes, _U + "inputTokenDetails.cacheReadTokens", _U + "cachedInputTokens"),
        attributes.get(_U + "inputTokenDetails.cacheWriteTokens"),
        reasoning=attributes.get(_U + "reasoningTokens"),
    ).completed_by(step.tokens)
    # On the outer span this describes only the last call.
    if step.kind == "model":
        for details in parsed_object(attributes.get("ai.response.providerMetadata")).values():
            raw = parsed_object(details)
            step.tokens = step.tokens.completed_by(read_usage(first(raw, "usage", "usageMetadata")))
            step.price_tier = step.price_tier or read_price_tier(raw) or label(raw, "serviceTier")
    step.inputs = transcript.read(first(attributes, "ai.prompt.messages", "ai.prompt"), "user")
    reply = {
        "role": "assistant",
        "content": [
            {"type": "reasoning", "text": attributes.get("ai.response.reasoning")},
            {"type": "text", "text": first(attributes, "ai.response.text", "ai.response.object")},
        ],
        "tool_calls": parsed(attributes.get("ai.response.toolCalls")),
    }
    step.outputs = transcript.read(reply, "assistant")
