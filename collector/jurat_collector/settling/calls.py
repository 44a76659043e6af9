"""Finds the model calls in a trace, each once, however many spans report it."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace

from jurat_collector.settling.pairing import Call, contradict, pair_up, same_counts, same_model
from jurat_collector.settling.tree import Node


def model_calls(nodes: list[Node]) -> list[Call]:
    inside: dict[Node | None, list[Call]] = defaultdict(list)
    with_totals = False
    # Children come first this way, so a span meets the calls inside it already made out.
    for node in reversed(nodes):
        if node.step.kind == "model":
            call = Call([node], node.step)
            inner = inside.pop(node, None)
            inside[node.enclosing_call] += _absorb(call, pair_up(inner)) if inner else (call,)
        elif node.step.tokens.reported:
            with_totals = True
    calls = pair_up(inside[None])
    return calls + _bare_totals(nodes, calls) if with_totals else calls


def _absorb(outer: Call, inner: list[Call]) -> list[Call]:
    """The calls that a model span and the model spans inside it stand for."""
    step = outer.step
    apart = [call for call in inner if call.step.is_embedding != step.is_embedding]
    inner = [call for call in inner if call.step.is_embedding == step.is_embedding]
    succeeded = [call for call in inner if not call.step.failed or call.step.tokens.reported]
    if not step.failed:
        # An attempt that the client refused before sending anything is no call.
        inner = succeeded + [
            call
            for call in inner
            if call.step.failed and call.step.reached_provider and not call.step.tokens.reported
        ]
    if twin := _twin(outer, inner, inner if step.failed else succeeded):
        twin.join(outer)
    elif _is_own_call(outer, succeeded):
        inner.append(outer)
    for call in inner:
        if not call.step.request_model and not call.step.response_model:
            call.step = replace(call.step, request_model=step.request_model)
    return inner + apart


def _twin(outer: Call, inner: list[Call], candidates: list[Call]) -> Call | None:
    step = outer.step
    for call in inner:
        if step.response_id and call.step.response_id == step.response_id:
            return call
    for call in reversed(candidates):
        if same_counts(step, call.step):
            return call
    if not candidates:
        return None
    last = candidates[-1].step
    if len(candidates) > 1:
        counted_inside = any(call.step.tokens.reported for call in candidates)
        return None if step.tokens.reported and counted_inside else candidates[-1]
    # A wrapper may estimate its own counts, so counts alone do not make it another call.
    other_response = step.response_id and last.response_id
    differs = contradict(step, last) and (other_response or not same_model(step, last))
    return None if differs else candidates[-1]


def _is_own_call(outer: Call, succeeded: list[Call]) -> bool:
    """As opposed to a span that only adds up the calls inside it."""
    if len(succeeded) < 2:
        return True
    total = sum(call.step.tokens.input or 0 for call in succeeded)
    return bool(outer.step.response_id) and outer.step.tokens.input != total


def _bare_totals(nodes: list[Node], calls: list[Call]) -> list[Call]:
    """An agent's totals are the only record of its calls when it has no model spans."""
    covered = {node for call in calls for node in call.reports}
    starts = sorted(call.step.start_ns for call in calls)
    found = []
    for node in reversed(nodes):
        step = node.step
        if node not in covered and step.kind != "model" and step.tokens.reported:
            # A sender that loses its context leaves the calls beside the agent, not under it.
            index = bisect_left(starts, step.start_ns)
            if index == len(starts) or starts[index] >= step.end_ns:
                found.append(Call([node], step))
            covered.add(node)
        if node in covered and node.parent:
            covered.add(node.parent)
    return found
