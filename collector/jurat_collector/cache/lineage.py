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
    best, best_rank = None, (Kinship.NONE, True, True)
    for other in reversed(earlier):
        if other.end_ns <= call.start_ns + _OVERLAP_NS and other.agent == call.agent:
            kinship = _kinship(other, call)
            # A call that read exactly what another left is that one's successor.
            is_exact = kinship == Kinship.GREW and other.cached == call.read > 0
            if (rank := (kinship, is_exact, other.system_shape == call.system_shape)) > best_rank:
                best, best_rank = (other, kinship), rank
                if kinship == Kinship.CONTINUES and rank[2]:
                    break
    return best


def _kinship(earlier: Prompt, call: Prompt) -> Kinship:
    if not (earlier.history and call.history):
        grew = earlier.tool_span == call.tool_span and earlier.input <= call.input
        return Kinship.GREW if grew else Kinship.NONE
    is_alike = earlier.system_shape == call.system_shape
    is_extended = earlier.history[0] == call.history[0] and len(call.history) > len(earlier.history)
    if earlier.reply in call.replies or is_extended:
        # Another agent, or a side job such as a summary, may be handed the conversation.
        is_same_job = (earlier.model, earlier.tools, earlier.tool_span) == (
            call.model,
            call.tools,
            call.tool_span,
        )
        return Kinship.CONTINUES if is_alike or is_same_job else Kinship.NONE
    is_same = earlier.system == call.system or (
        is_alike and not (call.tool_span or earlier.tool_span)
    )
    shares_opening = call.system and is_same and earlier.model == call.model
    return Kinship.SAME_OPENING if shares_opening else Kinship.NONE
