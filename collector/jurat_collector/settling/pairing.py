"""Decides whether reports that are not nested describe the same model call."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from zlib import crc32

from jurat_collector.settling.merging import merged
from jurat_collector.settling.tree import Node
from jurat_collector.step import Step, Trust

_SECOND = 10**9
# How far apart two reports may end: with one response id, and with only equal counts to go on.
_ID_SLACK_NS = 30 * _SECOND
_COUNTS_SLACK_NS = _SECOND
# Keeps the work linear when a mock gives every call the same id or the same counts.
_MOST_CANDIDATES = 64


@dataclass(slots=True, eq=False)
class Call:
    """`step` merges the reports, and bears the ids of the one that the call is counted on."""

    reports: list[Node]
    step: Step

    def join(self, other: "Call") -> None:
        # Beyond a handful, reports are a sender's bug and add nothing.
        self.reports = sorted(self.reports + other.reports, key=_most_exact)[:_MOST_CANDIDATES]
        self.step = merged([node.step for node in self.reports])
        # The span that ends a stream has no length of its own.
        if any(node.step.ends_stream for node in self.reports):
            self.step.start_ns = min(node.step.start_ns for node in self.reports)
            self.step.end_ns = max(node.step.end_ns for node in self.reports)
            self.step.ends_stream = False


def pair_up(calls: list[Call]) -> list[Call]:
    """Join the reports of each call within one trace. The result is in order of start."""
    calls = sorted(calls, key=lambda call: call.step.start_ns)
    ids = [call.step.response_id for call in calls if call.step.response_id]
    if any(call.step.ends_stream for call in calls):
        calls = _close_streams(calls)
    elif len(set(ids)) == len(ids) and len({n.step.scope for c in calls for n in c.reports}) < 2:
        return calls
    return [first for first, *_ in _groups(calls, across_traces=False)]


def share_across_traces(calls: list[Call]) -> dict[Call, Call]:
    """For each call that is reported in several traces, the call that it is counted as.

    A library that loses the context starts a trace of its own, so the owner is the trace where
    the report has a parent. Owners come back with what the other traces knew.
    """
    original = {Call(call.reports, call.step): call for call in calls}
    counted_as: dict[Call, Call] = {}
    in_order = sorted(original, key=lambda call: (call.step.start_ns, call.step.trace_id))
    for group in _groups(in_order, across_traces=True):
        if len(group) > 1:
            members = [original[copy] for copy in group]
            owner = min(members, key=_claim_to_own)
            mine = owner.step
            step = replace(group[0].step, trace_id=mine.trace_id, span_id=mine.span_id)
            counted_as |= dict.fromkeys(members, Call(owner.reports, step))
    return counted_as


def links(step: Step) -> Iterator[int]:
    """Numbers of which any two reports of a call share one, so that the store can find them."""
    if step.response_id:
        yield from _in_periods(crc32(step.response_id.encode()), step.end_ns, _ID_SLACK_NS)
    if step.tokens.reported or step.failed:
        counts = (step.tokens.input or 0) * 65_599 + (step.tokens.output or 0)
        yield from _in_periods(counts & 0xFFFFFFFF, step.end_ns, _COUNTS_SLACK_NS)


def same_counts(one: Step, other: Step) -> bool:
    return one.tokens.reported and one.tokens[:2] == other.tokens[:2]


def contradict(one: Step, other: Step) -> bool:
    """Libraries miscount a call's input or its output, but not both."""
    mine, theirs = one.tokens, other.tokens
    return (
        mine.reported
        and theirs.reported
        and mine.input != theirs.input
        and mine.output != theirs.output
    )


def same_model(one: Step, other: Step) -> bool:
    mine, theirs = ({s.request_model, s.response_model} - {""} for s in (one, other))
    return not mine or not theirs or any(a in b or b in a for a in mine for b in theirs)


def _in_periods(mark: int, end_ns: int, slack_ns: int) -> set[int]:
    ends = (end_ns - slack_ns // 2, end_ns + slack_ns // 2)
    return {(end // (4 * slack_ns) & 0xFFFFFFFF) << 32 | mark for end in ends}


def _groups(calls: list[Call], *, across_traces: bool) -> list[list[Call]]:
    """Each group's first call has been joined with the rest."""
    groups: list[list[Call]] = []
    by_mark: dict[Hashable, list[list[Call]]] = defaultdict(list)
    for call in calls:
        step = call.step
        marks: list[Hashable] = [step.response_id] if step.response_id else []
        if step.tokens.reported or step.failed:
            marks.append((step.tokens.input or 0, step.tokens.output or 0))
        fitting = (
            group
            for mark in marks
            for group in by_mark[mark][-_MOST_CANDIDATES:]
            if not (across_traces and step.trace_id in _traces(group[0]))
            and _same_call(group[0], call)
        )
        group = min(fitting, key=lambda g: abs(g[0].step.end_ns - step.end_ns), default=None)
        if group is None:
            groups.append(group := [])
        else:
            group[0].join(call)
        group.append(call)
        for mark in marks:
            by_mark[mark].append(group)
    return groups


def _traces(call: Call) -> set[str]:
    return {node.step.trace_id for node in call.reports}


def _same_call(one: Call, other: Call) -> bool:
    a, b = one.step, other.step
    shared = [
        (mine.step, theirs.step)
        for mine in one.reports
        for theirs in other.reports
        if mine.step.scope == theirs.step.scope and not (mine.step.is_log or theirs.step.is_log)
    ]
    overlap = a.start_ns <= b.end_ns and b.start_ns <= a.end_ns
    apart = abs(a.end_ns - b.end_ns)
    if a.response_id and b.response_id:
        # Local servers and mocks reuse ids, so an id alone proves nothing.
        return (
            a.response_id == b.response_id
            and apart <= _ID_SLACK_NS
            and not contradict(a, b)
            and all(_could_repeat(mine, theirs) for mine, theirs in shared)
        )
    # With no id, equal counts are the same call only if two different libraries saw them.
    together = overlap and apart <= _COUNTS_SLACK_NS
    one_app = a.trace_id == b.trace_id or a.sender == b.sender
    return not shared and together and one_app and same_model(a, b)


def _could_repeat(one: Step, other: Step) -> bool:
    """Whether one library could have written both spans for a single call."""
    overlap = max(one.start_ns, other.start_ns) < min(one.end_ns, other.end_ns)
    same_prompt = not (one.inputs and other.inputs) or one.inputs[-1] == other.inputs[-1]
    instant = one.start_ns == one.end_ns or other.start_ns == other.end_ns
    return one.trust != Trust.CLIENT and same_prompt and (overlap or instant)


def _close_streams(calls: list[Call]) -> list[Call]:
    kept: list[Call] = []
    open_requests: dict[tuple[str, str, str], list[Call]] = defaultdict(list)
    for call in calls:
        step = call.step
        outer = min(call.reports, key=lambda node: node.depth).step
        waiting = open_requests[outer.scope, outer.parent_id, outer.request_model]
        if step.ends_stream and waiting:
            recent = waiting[-_MOST_CANDIDATES:]
            request = next((c for c in recent if c.step.inputs == step.inputs), recent[-1])
            waiting.remove(request)
            request.join(call)
            continue
        if not (outer.tokens.reported or outer.response_id or outer.failed or outer.ends_stream):
            waiting.append(call)
        kept.append(call)
    return kept


def _most_exact(node: Node) -> tuple[int, int, int, str]:
    return -node.step.trust, -node.depth, node.step.start_ns, node.step.span_id


def _claim_to_own(call: Call) -> tuple[bool, int, str]:
    outermost = min(call.reports, key=lambda node: node.depth).step
    stray = outermost.is_log or not outermost.parent_id
    return stray, min(node.step.start_ns for node in call.reports), call.step.trace_id
