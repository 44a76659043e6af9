"""Token counts of one model call, and how to read them from a provider's usage object."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# Far above any context window. A larger figure is a sender's bug, and would swamp every total.
MAX_COUNT = 1_000_000_000


class Tokens(NamedTuple):
    """Input includes cache reads and writes; output includes reasoning. None means unreported."""

    input: int | None = None
    output: int | None = None
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    reasoning: int = 0
    web_searches: int = 0

    @property
    def reported(self) -> bool:
        """Senders write zeros for a usage that they never received."""
        return bool(self.input or self.output)

    def completed_by(self, other: "Tokens") -> "Tokens":
        """Fill what this report of a call lacks from another report of the same call."""
        if not self.reported:
            return other
        if not other.reported:
            return self
        read, write = self.cache_read or other.cache_read, self.cache_write or other.cache_write
        # A report that knows less of the cache may have left that part out of the input too.
        knows_less = self.cache_read + self.cache_write < other.cache_read + other.cache_write
        prompt = other.input if knows_less or self.input is None else self.input
        return Tokens(
            max(prompt or 0, read + write) or prompt,
            self.output or (self.output if other.output is None else other.output),
            read,
            write,
            min(self.cache_write_1h or other.cache_write_1h, write),
            self.reasoning or other.reasoning,
            self.web_searches or other.web_searches,
        )


NO_TOKENS = Tokens()


def count(value: object) -> int | None:
    """A token count as senders type it: an integer, a whole float, or digits."""
    if type(value) is int:
        return value if 0 <= value <= MAX_COUNT else None
    if isinstance(value, str | float):
        try:
            number = float(value)
        except ValueError:
            return None
        return count(int(number)) if number.is_integer() else None
    return None


def counted(
    input: object,
    output: object,
    cache_read: object = None,
    cache_write: object = None,
    cache_write_1h: object = None,
    reasoning: object = None,
    web_searches: object = None,
    *,
    total: object = None,
    input_excludes_cache: bool = False,
) -> Tokens:
    """Make consistent counts from a sender's figures, whichever way it treats the cache."""
    prompt, completion = count(input), count(output)
    read, hour = _or_zero(cache_read), _or_zero(cache_write_1h)
    write = max(_or_zero(cache_write), hour)
    if cached := read + write:
        prompt = prompt or 0
        if (
            input_excludes_cache
            or prompt < cached
            or _or_zero(total) == prompt + cached + (completion or 0)
        ):
            prompt += cached
    return Tokens(
        prompt, completion, read, write, hour, _or_zero(reasoning), _or_zero(web_searches)
    )


def read_usage(usage: object) -> Tokens:
    """Read the usage object of Anthropic, OpenAI (both APIs), Gemini, Bedrock or LangChain."""
    if not isinstance(usage, Mapping):
        return NO_TOKENS
    if "prompt_tokens" in usage:
        details = _object(usage, "prompt_tokens_details")
        return counted(
            usage["prompt_tokens"],
            usage.get("completion_tokens"),
            details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
            details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
            _object(details, "cache_creation_token_details").get("ephemeral_1h_input_tokens"),
            _object(usage, "completion_tokens_details").get("reasoning_tokens"),
            details.get("web_search_requests"),
        )
    if "prompt_token_count" in usage or "promptTokenCount" in usage:
        return _gemini({key.replace("_", "").lower(): value for key, value in usage.items()})
    if "inputTokens" in usage:
        return counted(
            usage["inputTokens"],
            usage.get("outputTokens"),
            usage.get("cacheReadInputTokens"),
            usage.get("cacheWriteInputTokens"),
            input_excludes_cache=True,
        )
    if details := _object(usage, "input_tokens_details") or _object(usage, "input_token_details"):
        return _responses_or_langchain(usage, details)
    return _anthropic(usage)


def read_price_tier(response: object) -> str:
    """The tier that a response, or its usage object, says it was billed at."""
    if not isinstance(response, Mapping):
        return ""
    for holder in (_object(response, "usage"), response):
        if holder.get("speed") == "fast":
            return "fast"
        if isinstance(tier := holder.get("service_tier"), str):
            return tier
    return ""


def _anthropic(usage: Mapping[str, Any]) -> Tokens:
    # A compaction is billed, but is listed only among the iterations.
    iterations = usage.get("iterations")
    billed = [usage] + [
        step
        for step in (iterations if isinstance(iterations, list) else ())
        if isinstance(step, Mapping) and step.get("type") == "compaction"
    ]

    def summed(key: str, inside: str = "") -> int | None:
        found = [count((_object(part, inside) if inside else part).get(key)) for part in billed]
        return None if found[0] is None else sum(filter(None, found))

    thinking = _object(usage, "output_tokens_details")
    return counted(
        summed("input_tokens"),
        summed("output_tokens"),
        summed("cache_read_input_tokens"),
        summed("cache_creation_input_tokens"),
        summed("ephemeral_1h_input_tokens", inside="cache_creation"),
        thinking.get("thinking_tokens") or thinking.get("reasoning_tokens"),
        _object(usage, "server_tool_use").get("web_search_requests"),
        input_excludes_cache=True,
    )


def _responses_or_langchain(usage: Mapping[str, Any], details: Mapping[str, Any]) -> Tokens:
    hour = _or_zero(details.get("ephemeral_1h_input_tokens"))
    output = _object(usage, "output_tokens_details") or _object(usage, "output_token_details")
    return counted(
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        details.get("cached_tokens") or details.get("cache_read"),
        details.get("cache_write_tokens")
        or details.get("cache_creation")
        or _or_zero(details.get("ephemeral_5m_input_tokens")) + hour,
        hour,
        output.get("reasoning_tokens") or output.get("reasoning"),
    )


def _gemini(usage: Mapping[str, Any]) -> Tokens:
    thoughts = _or_zero(usage.get("thoughtstokencount"))
    return counted(
        _or_zero(usage["prompttokencount"]) + _or_zero(usage.get("tooluseprompttokencount")),
        _or_zero(usage.get("candidatestokencount")) + thoughts,
        usage.get("cachedcontenttokencount"),
        reasoning=thoughts,
    )


def _or_zero(value: object) -> int:
    return (count(value) or 0) if value else 0


def _object(holder: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = holder.get(key)
    return value if isinstance(value, Mapping) else {}
