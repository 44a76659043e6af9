"""Which earlier call a call should have found its prefix from, if any."""

from collections.abc import Sequence
from enum import IntEnum

from jurat_collector.cache.prompts import Prompt

# Clocks differ a little, and a wrapper's span ends a little after its call.
_OVERLAP_NS = 5_000_000


class Kinship(IntEnum):
    """The closer, the higher."""

    NONE = 0
    # A new conversation under the same system prompt, so only that could have been read.
    SAME_OPENING = 1
    # Neither has content, and the counts are those of a conversation that grew.
    GREW = 2
    CONTINUES = 3


def predecessor(call: Prompt, earlier: Sequence[Prompt]) -> tuple[Prompt, Kinship] | None:
    """`earlier` is in order of time."""
    best, best_rank = None, (Kinship.NONE, True, True, True)
    for other in reversed(earlier):
        if other.end_ns <= call.start_ns + _OVERLAP_NS and other.agent == call.agent:
            kinship, is_alike = _kinship(other, call), other.system_shape == call.system_shape
            # With no content, a call that read exactly what another left is that one's successor.
            is_exact = kinship == Kinship.GREW and other.cached == call.read > 0
            if (rank := (kinship, is_alike, _holds_reply(other, call), is_exact)) > best_rank:
                best, best_rank = (other, kinship), rank
                if rank[:3] == (Kinship.CONTINUES, True, True):
                    break
    return best


def _kinship(earlier: Prompt, call: Prompt) -> Kinship:
    if not (earlier.history and call.history):
        grew = earlier.tool_span == call.tool_span and earlier.input <= call.input
        return Kinship.GREW if grew else Kinship.NONE
    if _holds_reply(earlier, call) or _holds_messages(earlier, call):
        return Kinship.CONTINUES if _is_same_job(earlier, call) else Kinship.NONE
    # Sub-agents that are told their number have a prefix each.
    is_alike = earlier.system_shape == call.system_shape and not (
        call.tool_span or earlier.tool_span
    )
    shares_opening = call.system and (earlier.system == call.system or is_alike)
    return Kinship.SAME_OPENING if shares_opening and earlier.model == call.model else Kinship.NONE


def _holds_reply(earlier: Prompt, call: Prompt) -> bool:
    """A reply that the earlier prompt had too is only an example's."""
    return earlier.reply in call.replies and earlier.reply not in earlier.replies


def _holds_messages(earlier: Prompt, call: Prompt) -> bool:
    first, last = earlier.history[0], earlier.history[-1]
    is_longer = len(call.history) > len(earlier.history)
    return is_longer and call.history[0] == first and last in call.history[:-1]


def _is_same_job(earlier: Prompt, call: Prompt) -> bool:
    """Another agent, or a side job such as a summary, may be handed the conversation."""
    if earlier.system_head == call.system_head or earlier.system_tail == call.system_tail:
        return True
    is_set_up_alike = all(
        getattr(earlier, field) == getattr(call, field) for field in ("model", "tools", "tool_span")
    )
    return is_set_up_alike and bool(call.tools or earlier.awaits_tool)
