"""A trace's tool calls, with the tokens that each result added to the prompt."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from jurat_collector.settling.evidence import tool_spans
from jurat_collector.settling.pairing import Call
from jurat_collector.settling.tree import Node

_CHARACTERS_A_TOKEN = 4
# A growth outside these bounds had some other cause, such as trimming or a new message.
_MOST_CHARACTERS_A_TOKEN = 12
_WRAPPING_TOKENS = 200


class ToolCall(NamedTuple):
    name: str
    # -1 for a call that is known only from the model's messages.
    duration_ns: int
    failed: bool
    tokens: int


class _Seen(NamedTuple):
    name: str
    start_ns: int
    end_ns: int
    is_timed: bool
    failed: bool
    characters: int | None


def tool_calls(nodes: list[Node], calls: list[Call], counted: list[Call]) -> list[ToolCall]:
    """The tokens are the growth from one model call's prompt to the next, shared out by length.

    `counted` are the calls that no other trace bears, so that no tool call counts twice either.
    """
    seen = [
        _Seen(
            s.tool or s.name,
            s.start_ns,
            s.end_ns,
            True,
            s.failed,
            (s.result and len(s.result)) or None,
        )
        for s in tool_spans(nodes)
    ] or _in_messages(counted)
    own = (call.step for call in calls if not call.reports[0].in_tool and call.step.tokens.input)
    steps = sorted(own, key=lambda step: step.start_ns)
    starts = [step.start_ns for step in steps]
    before_call = defaultdict[int, list[_Seen]](list)
    for tool in seen:
        before_call[bisect_left(starts, tool.end_ns)].append(tool)
    found = []
    for index, tools in before_call.items():
        characters = sum(tool.characters or 0 for tool in tools)
        tokens = characters // _CHARACTERS_A_TOKEN
        if 0 < index < len(steps):
            asking, reading = steps[index - 1].tokens, steps[index].tokens
            growth = (reading.input or 0) - (asking.input or 0) - (asking.output or 0)
            most = characters + _WRAPPING_TOKENS * len(tools) if characters else growth
            if characters // _MOST_CHARACTERS_A_TOKEN <= growth <= most:
                tokens = growth
        for tool in tools:
            share = (tool.characters or 0) / characters if characters else 1 / len(tools)
            duration = tool.end_ns - tool.start_ns if tool.is_timed else -1
            found.append(ToolCall(tool.name, duration, tool.failed, round(tokens * share)))
    return found


def _in_messages(calls: list[Call]) -> list[_Seen]:
    """Those that this trace's model asked for, and not those in an earlier turn's history."""
    asked = [
        (call.step, part)
        for call in calls
        for message in call.step.outputs
        for part in message.parts
        if part.kind == "tool_call"
    ]
    if not asked:
        return []
    messages = {id(m): m for call in calls for m in call.step.inputs}.values()
    results = {p.call_id: p for m in messages for p in m.parts if p.kind == "tool_result"}
    seen = []
    for step, request in asked:
        result = results.get(request.call_id)
        failed, size = (result.is_error, len(result.text)) if result else (False, None)
        seen.append(_Seen(request.tool, step.end_ns, step.end_ns, False, failed, size))
    return seen
