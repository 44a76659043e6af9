"""Arranges steps under their parents. Missing parents and loops are survived."""

from dataclasses import dataclass
from operator import attrgetter

from jurat_collector.step import Step

_IN_TIME = attrgetter("start_ns", "span_id")


@dataclass(slots=True, eq=False)
class Node:
    step: Step
    parent: "Node | None"
    depth: int
    # The innermost agent at work here.
    agent: str
    # Inside a tool call, so not part of the conversation with the user.
    in_tool: bool
    # The nearest model span around this one, unless a tool call lies between.
    enclosing_call: "Node | None"


def arrange(steps: list[Step]) -> list[Node]:
    """Each parent comes before its children, and siblings in order of start."""
    steps = sorted(steps, key=_IN_TIME)
    known = {step.span_id for step in steps}
    children: dict[str, list[Step]] = {}
    tops = []
    for step in steps:
        if step.parent_id in known:
            children.setdefault(step.parent_id, []).append(step)
        else:
            tops.append(step)
    nodes: list[Node] = []
    placed: set[str] = set()
    # What no top reaches hangs in a loop of parents, which is cut at its earliest span.
    for top in (*tops, *steps):
        if len(nodes) == len(steps):
            break
        stack = [Node(top, None, 0, top.agent, False, None)]
        while stack:
            node = stack.pop()
            step = node.step
            if step.span_id in placed:
                continue
            placed.add(step.span_id)
            nodes.append(node)
            if step.span_id in children:
                is_tool = step.kind in ("tool", "retrieval")
                around = None if is_tool else node if step.kind == "model" else node.enclosing_call
                in_tool, depth = node.in_tool or is_tool, node.depth + 1
                stack += [
                    Node(child, node, depth, child.agent or node.agent, in_tool, around)
                    for child in reversed(children[step.span_id])
                ]
    return nodes
