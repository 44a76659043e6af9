"""Langfuse's SDKs."""

from typing import Any

from jurat.usage import Tokens, count, counted, read_usage
from jurat_collector.dialects.values import first, label, read_input_and_output
from jurat_collector.json_text import parsed, parsed_object
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step, StepKind
from jurat_collector.transcript import Transcript

_O = "langfuse.observation."
_KINDS: dict[str, StepKind] = {
    "generation": "model",
    "embedding": "model",
    "tool": "tool",
    "agent": "agent",
    "retriever": "retrieval",
}

SIGNS = frozenset(
    {"langfuse-sdk", _O + "type", _O + "usage_details", "langfuse.session.id", "langfuse.user.id"}
)


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    def metadata(key: str) -> str:
        return label({key: parsed(attributes.get(f"{_O}metadata.{key}"))}, key)

    kind = label(attributes, _O + "type").lower()
    step.kind = _KINDS.get(kind, step.kind)
    step.is_embedding |= kind == "embedding"
    step.session = step.session or label(attributes, "langfuse.session.id")
    step.user = step.user or label(attributes, "langfuse.user.id")
    step.version = step.version or label(attributes, "langfuse.version", "langfuse.release")
    step.agent = step.agent or metadata("lc_agent_name")
    if step.kind == "agent":
        step.agent = step.agent or step.name
    elif step.kind == "tool":
        step.call_id = step.call_id or metadata("tool_call_id")
    if attributes.get(_O + "level") == "ERROR":
        step.failed = True
        step.error = str(attributes.get(_O + "status_message") or step.error)
    step.response_model = step.response_model or label(attributes, _O + "model.name")
    step.provider = step.provider or metadata("ls_provider")
    parameters = parsed_object(attributes.get(_O + "model.parameters"))
    step.price_tier = step.price_tier or label(parameters, "service_tier")
    usage = parsed_object(attributes.get(_O + "usage_details"))
    own_form = "input" in usage or "output" in usage
    step.tokens = (_buckets(usage) if own_form else read_usage(usage)).completed_by(step.tokens)
    given = first(attributes, _O + "input", "langfuse.trace.input")
    made = first(attributes, _O + "output", "langfuse.trace.output")
    read_input_and_output(step, given, made, transcript)


def _buckets(usage: dict[str, Any]) -> Tokens:
    """Langfuse's own keys are disjoint: `input` leaves out every other kind of input."""
    counts = {key: count(value) or 0 for key, value in usage.items()}

    def having(*words: str) -> int:
        return sum(n for key, n in counts.items() if any(word in key for word in words))

    tiers = having("_5m", "_1h")
    write = tiers or having("cache_creation", "cache_write")
    read = having("cache_read", "cached")
    prompt, completion = counts.get("input", 0), counts.get("output", 0)
    # Figures typed by hand may be inclusive after all, which their total gives away.
    if counts.get("total") != prompt + completion:
        uncached = sum(n for key, n in counts.items() if "input" in key and "cache" not in key)
        prompt, completion = uncached + read + write, having("output")
    return counted(prompt, completion, read, write, having("_1h"), having("reasoning"))
