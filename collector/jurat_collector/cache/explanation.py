"""Shows where two prompts part, and says what to do about a miss."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from jurat.figures import duration
from jurat_collector.cache.misses import Cause
from jurat_collector.cache.prompts import message_text, system_text, without_markers
from jurat_collector.step import Step

FIXES: dict[Cause, str] = {
    "system_changed": "Keep the system prompt the same from call to call. Put what changes, such"
    " as the time, in the newest message.",
    "tools_changed": "Send the same tools, in the same order, on every call.",
    "messages_changed": "Only append to the history. If it must be trimmed, trim much at once, and"
    " seldom.",
    "model_changed": "Stay on one model within a conversation: each has a cache of its own.",
    "expired": "Call again within five minutes, or ask for a longer life (with Claude, ttl: 1h).",
    "not_cached": "Put cache_control on the newest message. If it is there, check that your tracing"
    " library reports cache counts.",
    "unknown": "Check that your library records cache counts, messages and tool definitions. If it"
    " does, look for a change in tool_choice, thinking, effort or images.",
}
_BEFORE_CHARACTERS = 90
_AFTER_CHARACTERS = 130
_REST_CHARACTERS = 40


@dataclass(frozen=True)
class Difference:
    """Both prompts have `common`. One goes on with `before`, and the other with `after`.

    If they soon agree again, both then have `shared_rest`.
    """

    place: str
    offset: int
    common: str
    before: str
    after: str
    shared_rest: str


def first_difference(cause: Cause, earlier: Step, call: Step) -> Difference | None:
    (old_system, old_messages), (system, messages) = map(system_text, (earlier.inputs, call.inputs))
    if cause == "system_changed":
        return _parting("the system prompt", old_system, system)
    if cause == "tools_changed":
        return _parting("the tools", without_markers(earlier.tools), without_markers(call.tools))
    if cause == "messages_changed":
        texts = zip_longest(*(map(message_text, m) for m in (old_messages, messages)), fillvalue="")
        for number, (old, new) in enumerate(texts, 1):
            if old != new:
                return _parting(f"message {number}", old, new)
    return None


def what_happened(cause: Cause, earlier: Step, call: Step) -> str:
    if cause == "model_changed":
        old, new = (step.response_model or step.request_model for step in (earlier, call))
        return f"The conversation moved from {old} to {new}."
    gap = duration((call.start_ns - earlier.start_ns) / 1e6)
    if cause == "expired":
        return f"It came {gap} after the last call that used this prefix."
    if cause == "not_cached":
        return "It sent a long prefix again, and none of that had been written to the cache."
    has_counts = any(s.tokens.cache_read or s.tokens.cache_write for s in (earlier, call))
    if cause != "unknown":
        changed = (
            f"It was {gap} after the call before, but the prompt no longer began the same way."
        )
        marker = " Neither call used the cache at all, so with Claude it needs cache_control too."
        return changed if has_counts else changed + marker
    if not has_counts:
        return "Neither call reports any use of the cache. The library may be leaving that out."
    if not (earlier.inputs and call.inputs) or earlier.content_is_cut or call.content_is_cut:
        return f"It came {gap} after the call before, in time. The prompts were not recorded whole."
    unseen = "" if call.tools else " This sender records no tool definitions."
    return f"It came in time, and its recorded prompt begins the same way.{unseen}"


def _parting(place: str, old: str, new: str) -> Difference:
    unequal = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    offset = next(unequal, min(len(old), len(new)))
    # From the start of the word, so that a time reads as a time.
    start = offset - len(re.split(r'[\s"]', old[max(offset - 30, 0) : offset])[-1])
    common = old[max(start - _BEFORE_CHARACTERS, 0) : start]
    before, after = (text[start : offset + _AFTER_CHARACTERS] for text in (old, new))
    for gap in re.finditer(r'[\s"]', before):
        rest = old[start + gap.start() :][:_REST_CHARACTERS]
        if (at := new.find(rest, start, offset + _AFTER_CHARACTERS)) >= 0:
            return Difference(place, offset, common, before[: gap.start()], new[start:at], rest)
    return Difference(place, offset, common, before, after, "")
