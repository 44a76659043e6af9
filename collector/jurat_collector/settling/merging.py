"""Makes one step of several reports of the same thing, field by field."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from jurat.messages import Message
from jurat.prices import is_cloud_id
from jurat.usage import Tokens
from jurat_collector.step import Step

_FILLED_IN = (
    *("agent", "version", "session", "user", "error", "tool", "call_id", "arguments", "result"),
    *("request_model", "response_model", "provider", "host", "price_tier", "response_id"),
    *("is_embedding", "reached_provider", "content_is_cut", "tools"),
)


def merged(reports: Sequence[Step]) -> Step:
    """Where reports disagree, the earlier one in the sequence wins."""
    step = replace(reports[0])
    for name in _FILLED_IN:
        for report in reports:
            if value := getattr(report, name):
                setattr(step, name, value)
                break
    for report in reports:
        if is_cloud_id(report.request_model) and not is_cloud_id(step.request_model):
            step.request_model, step.provider = report.request_model, report.provider
    step.kind = next((report.kind for report in reports if report.kind != "other"), "other")
    step.tokens = reduce(Tokens.completed_by, (report.tokens for report in reports))
    step.inputs = max((report.inputs for report in reports), key=_richness)
    step.outputs = max((report.outputs for report in reports), key=_richness)
    return step


def _richness(messages: tuple[Message, ...]) -> tuple[int, int, int]:
    parts = [part for message in messages for part in message.parts]
    results = [part for part in parts if part.kind == "tool_result"]
    return len(results), sum(part.is_error for part in results), len(parts)
