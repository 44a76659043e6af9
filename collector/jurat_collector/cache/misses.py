"""Whether a call missed what its predecessor left in the cache, why, and at what cost."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from jurat_collector.cache.lineage import Kinship, predecessor
from jurat_collector.cache.prompts import Prompt

Cause = Literal[
    "system_changed",
    "tools_changed",
    "messages_changed",
    "model_changed",
    "expired",
    "not_cached",
    "unknown",
]

_MINUTE_NS = 60 * 10**9
# After this long nobody could expect a hit.
REACH_NS = 180 * _MINUTE_NS
_CALLS_LOOKED_BACK = 64
_CALLS_AT_AN_EDGE = 8
# Dropped thinking blocks, and the steps in which providers cache, leave this much unread.
_SLACK_TOKENS = 128
# History that is sent again behind the last marker is a miss from this length.
_UNMARKED_TOKENS = 4096
_SHORTEST = [
    (re.compile(r"opus-4[-.][567]\b|haiku-4"), 4096),
    (re.compile(r"claude-3\S*haiku|mythos-preview|gemini"), 2048),
]


class Miss(NamedTuple):
    span_id: str
    start_ns: int
    model: str
    cause: Cause
    tokens: int
    wasted_usd: float | None
    # `tokens` is the system prompt's and the tools' share of the text, not a count.
    is_estimate: bool
    earlier_trace_id: str
    earlier_span_id: str


class Link(NamedTuple):
    """A call, with what its own predecessors add to what is known of it."""

    call: Prompt
    lives_an_hour: bool
    # The part of its prompt that no earlier call had sent.
    new_tokens: int


class CacheOutline(NamedTuple):
    """A trace's own misses, and the calls by which it joins the other turns of its session."""

    misses: list[Miss]
    openings: list[Prompt]
    closings: list[Link]


def outline(calls: Sequence[Prompt]) -> CacheOutline:
    calls = sorted(calls, key=lambda call: call.start_ns)
    links: dict[str, Link] = {}
    pairs, openings, continued, read_whole = [], [], set(), set()
    for index, call in enumerate(calls):
        found = predecessor(call, calls[max(index - _CALLS_LOOKED_BACK, 0) : index])
        before = links[found[0].span_id] if found else None
        links[call.span_id] = _linked(call, before)
        if before and found:
            pairs.append((before, call, found[1]))
            if found[1] != Kinship.SAME_OPENING:
                continued.add(before.call.span_id)
            if call.read == before.call.cached > 0:
                read_whole.add(before.call.span_id)
        else:
            openings.append(call)
    # With no content, a call that came between two others of one conversation is a stranger's.
    sound = (p for p in pairs if p[2] != Kinship.GREW or p[0].call.span_id not in read_whole)
    closings = [link for span_id, link in links.items() if span_id not in continued]
    return CacheOutline(
        [miss for pair in sound if (miss := _miss(*pair))],
        [call for call in openings if not call.tool_span][:_CALLS_AT_AN_EDGE],
        [link for link in closings if not link.call.tool_span][-_CALLS_AT_AN_EDGE:],
    )


def in_session(trace: CacheOutline, earlier_turns: Sequence[CacheOutline]) -> list[Miss]:
    """Its own misses, and those of its first calls against the turns before it."""
    links: dict[str, Link] = {}
    earlier: list[Prompt] = []
    for turn in earlier_turns:
        opened = {call.span_id for call in turn.openings}
        for link in turn.closings:
            # A turn of one call learns what is new in it only from the turn before.
            kin = predecessor(link.call, earlier) if link.call.span_id in opened else None
            links[link.call.span_id] = _linked(link.call, links[kin[0].span_id]) if kin else link
        earlier = sorted((link.call for link in links.values()), key=lambda call: call.start_ns)
    found = ((call, predecessor(call, earlier)) for call in trace.openings)
    misses = (_miss(links[kin[0].span_id], call, kin[1]) for call, kin in found if kin)
    return sorted([*filter(None, misses), *trace.misses], key=lambda miss: miss.start_ns)


def _linked(call: Prompt, before: Link | None) -> Link:
    if call.written:
        lives_an_hour = call.written_for_an_hour == call.written
    else:
        lives_an_hour = bool(before and before.lives_an_hour)
    sent = before.call.input if before else call.read
    return Link(call, lives_an_hour, max(call.input - sent, 0))


def _miss(before: Link, call: Prompt, kinship: Kinship) -> Miss | None:
    earlier = before.call
    is_estimate = kinship == Kinship.SAME_OPENING
    readable, is_unmarked = _readable(earlier, call)
    if is_estimate:
        readable = 0 if call.read else min(readable, int(earlier.input * earlier.static_share))
        readable *= readable >= _shortest(call.model)
    tokens = min(readable, call.input) - call.read
    slack = _SLACK_TOKENS if _is_marked(call.model) else max(2 * _SLACK_TOKENS, readable // 10)
    # A marker on a prompt that comes back so late would only add the price of writing it.
    reach = 5 * _MINUTE_NS if is_unmarked else REACH_NS
    if tokens < slack or call.start_ns - earlier.start_ns > reach:
        return None
    cause = _cause(before, call, kinship, is_unmarked)
    wasted = None
    if call.rates:
        fresh, read, write = call.rates
        rewritten = min(tokens, call.written)
        wasted = rewritten * (write - read) + (tokens - rewritten) * (fresh - read)
        if is_unmarked:
            # Caching is not free: each token would have been written once.
            wasted -= min(before.new_tokens, tokens) * max(write - fresh, 0)
    # A model with no cache, or no discount for it, has nothing to miss.
    if (wasted is None and not earlier.cached) or (wasted is not None and wasted <= 0):
        return None
    where = earlier.trace_id, earlier.span_id
    return Miss(call.span_id, call.start_ns, call.model, cause, tokens, wasted, is_estimate, *where)


def _readable(earlier: Prompt, call: Prompt) -> tuple[int, bool]:
    """The tokens that the call could have read, and whether they lack only a cache marker."""
    is_long_enough = earlier.input >= _shortest(earlier.model)
    if not _is_marked(earlier.model):
        return earlier.cached if earlier.written else earlier.input * is_long_enough, False
    if call.written or call.read < earlier.cached:
        return earlier.cached, False
    if is_long_enough and earlier.input - call.read >= (_UNMARKED_TOKENS if call.read else 0):
        return earlier.input, True
    return earlier.cached, False


def _cause(before: Link, call: Prompt, kinship: Kinship, is_unmarked: bool) -> Cause:
    earlier = before.call
    minutes = (call.start_ns - earlier.start_ns) / _MINUTE_NS
    if minutes > 60:
        return "expired"
    if earlier.model != call.model:
        return "model_changed"
    if earlier.tools and call.tools and earlier.tools != call.tools:
        return "tools_changed"
    if kinship != Kinship.GREW and earlier.system != call.system:
        return "system_changed"
    is_kept = list(call.history[: len(earlier.history)]) == list(earlier.history)
    is_late = minutes > (60 if before.lives_an_hour else 5 if _is_marked(call.model) else 10)
    # A change in the messages would have left the system prompt to be read.
    if kinship == Kinship.CONTINUES and not is_kept and (call.read or not is_late):
        return "messages_changed"
    if is_unmarked:
        return "not_cached"
    return "expired" if is_late else "unknown"


def _is_marked(model: str) -> bool:
    """Claude caches where it is asked to. The others try to cache every prompt."""
    return "claude" in model.lower()


@lru_cache(maxsize=256)
def _shortest(model: str) -> int:
    return next((tokens for pattern, tokens in _SHORTEST if pattern.search(model.lower())), 1024)
