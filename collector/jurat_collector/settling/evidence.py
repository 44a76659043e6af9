"""Gathers a trace's evidence from its tool spans and from the messages that its models saw."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from jurat.evidence import Evidence
from jurat.messages import Message, Part, as_text
from jurat_collector.json_text import parsed
from jurat_collector.settling.merging import merged
from jurat_collector.settling.pairing import Call
from jurat_collector.settling.tree import Node
from jurat_collector.step import Step

# Room for the notice that a sender puts at the end of a result that it cut short.
_CUT_NOTICE_CHARACTERS = 40


class _Shown(NamedTuple):
    """A result as it stands in a message."""

    at_ns: int
    call_id: str
    evidence: Evidence


def gather(nodes: list[Node], calls: list[Call]) -> tuple[list[Evidence], bool]:
    """One entry for each tool call, in order of time, and whether any result went unrecorded."""
    shown = list(_shown_results(calls))
    spans = tool_spans(nodes)
    twins = _match(spans, shown)
    timed, incomplete = [], False
    for step in spans:
        twin = shown[twins[step]].evidence if step in twins else None
        result = _fuller(step.error or None if step.result is None else step.result, twin)
        if result is None:
            incomplete = True
            continue
        entry = Evidence(
            result,
            step.tool or (twin.tool if twin else "") or step.name,
            (twin.arguments if twin else "") or step.arguments,
            step.failed or bool(twin and twin.is_error),
            step.span_id,
        )
        timed.append((step.start_ns, entry))
    matched = set(twins.values())
    timed += [(one.at_ns, one.evidence) for i, one in enumerate(shown) if i not in matched]
    timed.sort(key=lambda pair: pair[0])
    return [entry for _, entry in timed], incomplete


def _fuller(recorded: str | None, twin: Evidence | None) -> str | None:
    """What the model saw, unless the message holds only the start of the span's result."""
    if twin is None:
        return recorded
    start = twin.result[: max(len(twin.result) - _CUT_NOTICE_CHARACTERS, len(twin.result) // 2)]
    is_cut = (
        recorded is not None and len(recorded) > len(twin.result) and recorded.startswith(start)
    )
    return recorded if is_cut else twin.result


def tool_spans(nodes: list[Node]) -> list[Step]:
    """A tool call that two libraries report is one call."""
    groups: list[list[Step]] = []
    group_of: dict[Hashable, list[Step]] = {}
    for node in nodes:
        step = node.step
        if step.kind not in ("tool", "retrieval"):
            continue
        group = group_of.get(node.parent) if node.parent else None
        if not (group and (group[0].tool or group[0].name) == (step.tool or step.name)):
            group = group_of.get(step.call_id) if step.call_id else None
            # Some providers number their calls afresh on every turn.
            if group and not (
                group[0].start_ns < step.end_ns
                and step.start_ns < group[0].end_ns
                and group[0].scope != step.scope
            ):
                group = None
        elif step.scope == group[0].scope and step.arguments != group[0].arguments:
            group = None
        if group is None:
            groups.append(group := [])
        group.append(step)
        group_of[node] = group_of[step.call_id] = group
    return [group[0] if len(group) == 1 else merged(group) for group in groups]


def _match(spans: list[Step], shown: list[_Shown]) -> dict[Step, int]:
    """Which shown result belongs to which tool span, going by the surest sign first."""
    twins: dict[Step, int] = {}
    free = dict(enumerate(shown))
    signs = (
        (lambda step: step.call_id, lambda one: one.call_id),
        (lambda step: _canonical(step.result), lambda one: _canonical(one.evidence.result)),
        (
            lambda step: (step.tool or step.name, _canonical(step.arguments)),
            lambda one: (one.evidence.tool, _canonical(one.evidence.arguments)),
        ),
        (
            lambda step: step.result is None and not step.call_id and (step.tool or step.name),
            lambda one: one.evidence.tool,
        ),
    )
    for of_span, of_shown in signs:
        if not free or len(twins) == len(spans):
            break
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        # Latest first, so that an earlier turn's result is left to stand by itself.
        for index, one in free.items():
            waiting[of_shown(one)].append(index)
        for step in reversed(spans):
            if step in twins or not (sign := of_span(step)) or not waiting.get(sign):
                continue
            if shown[waiting[sign][-1]].at_ns >= step.start_ns:
                twins[step] = waiting[sign].pop()
                del free[twins[step]]
    return twins


def _canonical(text: str | None) -> str:
    return as_text(parsed(text))


def _shown_results(calls: list[Call]) -> Iterator[_Shown]:
    requests: dict[str, Part] = {}
    visited: set[int] = set()
    listed: set[tuple[str, str, str, str]] = set()
    for call in calls:
        step = call.step
        messages = step.inputs + step.outputs
        for index, message in enumerate(messages):
            if id(message) in visited:
                continue
            visited.add(id(message))
            for position, part in enumerate(message.parts):
                if part.kind == "tool_call":
                    requests[part.call_id] = part
                elif part.kind in ("tool_result", "document"):
                    request = requests.get(part.call_id) if part.call_id else None
                    if request is None and part.kind == "tool_result":
                        request = _request_by_position(messages, index, position)
                    tool = part.tool or (request.tool if request else part.kind)
                    arguments = request.text if request else ""
                    key = (part.call_id, tool, "" if part.call_id else arguments, part.text)
                    if key not in listed:
                        listed.add(key)
                        entry = Evidence(part.text, tool, arguments, part.is_error, step.span_id)
                        yield _Shown(step.start_ns, part.call_id, entry)


def _request_by_position(messages: Sequence[Message], index: int, position: int) -> Part | None:
    """Some senders' results do not bear their calls' ids, but they come in the calls' order."""
    earlier = sum(part.kind == "tool_result" for part in messages[index].parts[:position])
    requests: list[Part] = []
    for message in reversed(messages[max(index - 200, 0) : index]):
        if calls := [part for part in message.parts if part.kind == "tool_call"]:
            requests = calls + requests
        elif requests:
            break
        earlier += sum(part.kind == "tool_result" for part in message.parts)
    return requests[earlier] if earlier < len(requests) else None
