"""What Strands Agents does differently from the conventions."""

from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step
from jurat_collector.transcript import Transcript

SIGNS = frozenset({"strands.telemetry.tracer", "gen_ai.event.start_time"})


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    if step.provider == "strands-agents":
        step.provider = ""  # It names itself, and not who sold the call.
    step.failed |= attributes.get("gen_ai.tool.status") == "error"
    if step.kind == "other":
        # A cycle repeats its model call's messages, and mixes in the tool results.
        step.inputs = step.outputs = ()
