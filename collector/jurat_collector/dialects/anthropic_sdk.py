"""The spans that the anthropic SDK emits by itself."""

from jurat.usage import count
from jurat_collector.dialects.values import tool_result
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step, Trust
from jurat_collector.transcript import Transcript

SIGNS = frozenset(
    {"com.anthropic.sdk.python", "com.anthropic.sdk.typescript", "anthropic.message.stop_reason"}
)


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    step.trust = Trust.CLIENT
    step.content_is_cut |= bool(attributes.get("anthropic.content.truncated"))
    if step.kind == "tool" and step.result is None:
        step.result = tool_result(attributes.get("anthropic.tool_result.content"))
    # A compaction is billed on top of the message's own usage.
    if compacted := count(attributes.get("anthropic.usage.compaction.input_tokens")):
        summary = count(attributes.get("anthropic.usage.compaction.output_tokens")) or 0
        step.tokens = step.tokens._replace(
            input=(step.tokens.input or 0) + compacted, output=(step.tokens.output or 0) + summary
        )
