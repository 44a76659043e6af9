"""What pydantic-ai adds to the conventions."""

from jurat.messages import as_text, text_message
from jurat.usage import counted
from jurat_collector.dialects.values import first, label, read_input_and_output
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step
from jurat_collector.transcript import Transcript

_D = "gen_ai.usage.details."

SIGNS = frozenset({"pydantic-ai", "pydantic_ai.all_messages", _D + "ephemeral_1h_input_tokens"})


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    # A sub-agent is given a conversation id of its own.
    step.session = label(attributes, "pydantic_ai.root_conversation_id") or step.session
    if step.kind == "other" and "agent_name" in attributes:
        step.kind = "agent"
    if step.kind == "agent":
        step.agent = step.agent or label(attributes, "agent_name")
        step.request_model = step.request_model or label(attributes, "model_name")
        if answer := as_text(attributes.get("final_result")):
            step.outputs = (text_message("assistant", answer),)
    elif step.kind == "tool":
        given, made = attributes.get("tool_arguments"), attributes.get("tool_response")
        read_input_and_output(step, given, made, transcript)
    if step.tokens.reported:
        details = counted(
            step.tokens.input,
            step.tokens.output,
            first(attributes, _D + "cache_read_tokens", _D + "cache_read_input_tokens"),
            first(attributes, _D + "cache_write_tokens", _D + "cache_creation_input_tokens"),
            attributes.get(_D + "ephemeral_1h_input_tokens"),
            first(attributes, _D + "reasoning_tokens", _D + "thinking_tokens"),
            attributes.get(_D + "web_search_requests"),
        )
        step.tokens = step.tokens.completed_by(details)
