"""Derives everything that Jurat says about a trace from its spans alone."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple
from zlib import crc32

from jurat.evidence import Evidence
from jurat.prices import PriceList, Rates, is_cloud_id
from jurat.usage import Tokens
from jurat_collector.cache import misses
from jurat_collector.cache.misses import CacheOutline
from jurat_collector.cache.prompts import Digester
from jurat_collector.settling import evidence as evidence_
from jurat_collector.settling.calls import model_calls
from jurat_collector.settling.conversation import conversation
from jurat_collector.settling.pairing import Call, links, share_across_traces
from jurat_collector.settling.tool_calls import ToolCall, tool_calls
from jurat_collector.settling.trace_steps import TraceSteps
from jurat_collector.settling.tree import Node, arrange
from jurat_collector.step import Score, Step

TraceStatus = Literal["ok", "error", "incomplete"]
DEFAULT_PROJECT = "default"
_NOTHING = Decimal(0)


class ModelCall(NamedTuple):
    span_id: str
    start_ns: int
    duration_ns: int
    model: str
    provider: str
    agent: str
    tokens: Tokens
    cost: Decimal
    unpriced: bool
    # It was billed, but some or all of its counts were not sent.
    lacks_usage: bool
    failed: bool
    spans: int
    rates: Rates | None


@dataclass(frozen=True, slots=True)
class Outline:
    """A trace as far as it can be settled without the traces that may share its calls."""

    source: TraceSteps
    nodes: list[Node]
    calls: list[Call]
    links: set[int]


@dataclass(frozen=True, slots=True)
class Content:
    question: str
    instructions: str
    answer: str | None
    evidence: list[Evidence]
    # Some of what the agent saw was not recorded, so absence from the evidence proves nothing.
    evidence_is_partial: bool

    @property
    def fingerprint(self) -> int:
        """Changes when a judgement of this content would no longer hold."""
        # Late spans add evidence and never rewrite it, so its lengths are enough.
        lengths = [len(self.question), len(self.instructions), self.evidence_is_partial]
        lengths += [len(entry.result) for entry in self.evidence]
        return crc32(str(lengths).encode()) << 32 | crc32((self.answer or "").encode())


@dataclass(frozen=True, slots=True)
class SettledTrace:
    trace_id: str
    outline: Outline
    name: str
    start_ns: int
    end_ns: int
    status: TraceStatus
    project: str
    agent: str
    version: str
    session: str
    user: str
    failed_spans: int
    calls: list[ModelCall]
    # The traces on which some of this trace's calls are counted.
    counted_in: list[str]
    content: Content
    scores: list[Score]
    # These two wait, as the content does, until a skimmed trace is read.
    tool_calls: list[ToolCall]
    cache: CacheOutline | None


_UNREAD = Content("", "", None, [], evidence_is_partial=True)


def outline(source: TraceSteps) -> Outline:
    nodes = arrange(source.steps())
    calls = model_calls(nodes)
    return Outline(source, nodes, calls, {link for call in calls for link in links(call.step)})


def content_of(trace: Outline) -> Content:
    found, incomplete = evidence_.gather(trace.nodes, trace.calls)
    partial = incomplete or any(node.step.content_is_cut for node in trace.nodes)
    return Content(*conversation(trace.nodes, trace.calls), found, partial)


def shared_calls(traces: list[Outline]) -> dict[Call, Call]:
    holders = Counter(link for trace in traces for link in trace.links)
    linked = [trace for trace in traces if any(holders[link] > 1 for link in trace.links)]
    return share_across_traces([call for trace in linked for call in trace.calls])


def settle(trace: Outline, shared: dict[Call, Call], prices: PriceList) -> SettledTrace:
    """`shared` comes from `shared_calls`, given this trace and all that share a link with it."""
    trace_id = trace.source.trace_id
    # Outermost first: they speak for the trace.
    by_depth = sorted(trace.nodes, key=lambda node: node.depth)
    steps = [node.step for node in by_depth]
    roots = [node.step for node in trace.nodes if node.parent is None and _is_root(node.step)]
    lead = next((node.step for node in by_depth if node.step.agent and not node.in_tool), None)
    senders = list({id(step.sender): step.sender for step in steps}.values())
    agent = lead.agent if lead else next((s.service for s in senders if s.service), "")
    counted = [shared.get(call, call) for call in trace.calls] if shared else trace.calls
    own = [call for call in counted if call.step.trace_id == trace_id]
    calls, is_read = [_priced(call, agent, prices) for call in own], not trace.source.skimmed
    return SettledTrace(
        trace_id,
        trace,
        name=(roots or steps)[0].name if steps else "",
        start_ns=min((step.start_ns for step in steps if step.start_ns), default=0),
        end_ns=max((step.end_ns for step in steps), default=0),
        status="error" if any(r.failed for r in roots) else "ok" if roots else "incomplete",
        project=next((s.project for s in senders if s.project), DEFAULT_PROJECT),
        agent=agent,
        version=_version(steps, lead),
        session=next((step.session for step in steps if step.session), ""),
        user=next((step.user for step in steps if step.user), ""),
        failed_spans=sum(step.failed for step in steps),
        calls=calls,
        counted_in=sorted({call.step.trace_id for call in counted} - {trace_id}),
        content=content_of(trace) if is_read else _UNREAD,
        scores=trace.source.scores(),
        tool_calls=tool_calls(trace.nodes, trace.calls, own) if is_read else [],
        cache=_cache_outline(own, calls) if is_read and trace.calls else None,
    )


def _cache_outline(reported: list[Call], priced: list[ModelCall]) -> CacheOutline:
    digester = Digester()
    return misses.outline(
        [
            digester.prompt(call.step, call.reports[0], figures.model, figures.agent, figures.rates)
            for call, figures in zip(reported, priced, strict=True)
            if figures.tokens.input and not call.step.is_embedding
        ]
    )


def _is_root(step: Step) -> bool:
    return not step.parent_id or step.parent_is_remote


def _version(steps: list[Step], lead: Step | None) -> str:
    """A sub-agent's version is not the trace's."""
    for step in steps:
        if step.version and step.agent in ("", lead.agent if lead else ""):
            return step.version
    versions = (step.sender.version for step in ([lead] if lead else []) + steps)
    return next(filter(None, versions), "")


def _priced(call: Call, trace_agent: str, prices: PriceList) -> ModelCall:
    step, tokens = call.step, call.step.tokens
    names = [step.response_model, step.request_model]
    if step.request_model != step.response_model and is_cloud_id(step.request_model):
        names.reverse()
    rates = None
    if tokens.reported:
        for name in filter(None, names):
            rates = rates or prices.rates(
                name,
                tokens,
                step.start_ns,
                provider=step.provider,
                host=step.host,
                tier=step.price_tier,
            )
        lacks_usage = tokens.input is None or (tokens.output is None and not step.is_embedding)
    else:
        lacks_usage = not step.failed
    return ModelCall(
        step.span_id,
        step.start_ns,
        step.end_ns - step.start_ns,
        names[0] or names[1],
        step.provider,
        call.reports[0].agent or trace_agent,
        tokens,
        rates.cost(tokens) if rates else _NOTHING,
        tokens.reported and not rates,
        lacks_usage,
        step.failed,
        sum(not node.step.is_log for node in call.reports),
        rates,
    )
