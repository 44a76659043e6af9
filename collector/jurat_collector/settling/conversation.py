"""The question that a trace was asked, the instructions it ran under, and its answer."""

from collections.abc import Sequence
from typing import NamedTuple

from jurat.messages import Message
from jurat_collector.settling.pairing import Call
from jurat_collector.settling.tree import Node
from jurat_collector.step import Step


class Conversation(NamedTuple):
    question: str
    instructions: str
    answer: str | None


def conversation(nodes: list[Node], calls: list[Call]) -> Conversation:
    spoken = [
        call.step for call in calls if not (call.reports[0].in_tool or call.step.is_embedding)
    ]
    around = [
        node.step
        for node in nodes
        if not node.in_tool
        and (node.step.kind == "agent" or (node.step.kind == "other" and not node.step.parent_id))
    ]
    question = next(filter(None, (_last_from("user", step.inputs) for step in around + spoken)), "")
    system = next(filter(None, (_instructions(step) for step in spoken + around)), "")
    # What the user said in other messages can support a claim too.
    said = (m.text for step in spoken[:1] for m in step.inputs if m.role == "user")
    earlier = [f"The user said: {text}" for text in said if text and text != question]
    return Conversation(
        question or next((step.arguments for step in around if step.arguments), ""),
        "\n\n".join(filter(None, [system, *earlier])),
        _answer(around, spoken),
    )


def _answer(around: list[Step], spoken: list[Step]) -> str | None:
    # An agent ends after its last call, and what it returns is what the user saw.
    answered = [step for step in around if _final_text(step.outputs)]
    last = max(answered + spoken, key=lambda step: step.end_ns, default=None)
    if last and (text := _final_text(last.outputs)):
        return text
    return next((step.result for step in around if step.result and not step.failed), None)


def _final_text(outputs: Sequence[Message]) -> str:
    """What the model said after its last use of a tool. Text before that is commentary."""
    pieces: list[str] = []
    for message in reversed(outputs):
        if message.role != "assistant" or (pieces and message.text):
            break
        for part in reversed(message.parts):
            if part.kind in ("tool_call", "tool_result"):
                return _joined(pieces)
            if part.kind == "text":
                pieces.append(part.text)
    return _joined(pieces)


def _joined(reversed_pieces: list[str]) -> str:
    # Citations split a sentence over several parts, which already carry their own spaces.
    text = ""
    for piece in reversed(reversed_pieces):
        runs_on = not text or text[-1].isspace() or piece[0].isspace() or piece[0] in ".,;:!?)"
        text += piece if runs_on else "\n" + piece
    return text.strip()


def _last_from(role: str, messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        if message.role == role and (text := message.text):
            return text
    return ""


def _instructions(step: Step) -> str:
    return "\n".join([message.text for message in step.inputs if message.role == "system"])
