"""What a model call cost, in decimal, at the date of the call. Needs the `server` extra."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices

from jurat.usage import Tokens

# Published prices change on the hour or the half hour.
_PERIOD_NS = 1800 * 10**9
_BEDROCK_ID = re.compile(
    r"arn:aws|([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|openai|deepseek|qwen)\.[a-z]"
)
# Names as senders write them, where the price list would not match them or would match another.
_PROVIDERS = {
    "bedrock": "aws",
    "vertex": "google",
    "gcp": "google",
    "azure": "azure",
    "az.ai": "azure",
    "x_ai": "x-ai",
}
# Clients that are commonly pointed at other vendors' models.
_WIRE_FORMATS = frozenset({"", "openai", "anthropic", "litellm", "langchain"})
_ONE_SELLER = re.compile(r"claude|gemini|grok|gpt-\d|\bo\d")
_FREE = Decimal(0)


@dataclass(frozen=True)
class OwnPrice:
    """A user's price in dollars a million tokens. `model` may hold `*`."""

    model: str
    input: Decimal
    output: Decimal
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_1h: Decimal | None = None
    provider: str | None = None
    since: date | None = None


@dataclass(frozen=True)
class Rates:
    """Dollars for one token, search or request, once the input is above `above` tokens."""

    above: int
    input: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    output: Decimal
    reasoning: Decimal
    web_search: Decimal
    request: Decimal

    def cost(self, tokens: Tokens) -> Decimal:
        prompt, output = tokens.input or 0, tokens.output or 0
        reasoning = min(tokens.reasoning, output)
        return (
            self.input * (prompt - tokens.cache_read - tokens.cache_write)
            + self.cache_read * tokens.cache_read
            + self.cache_write * (tokens.cache_write - tokens.cache_write_1h)
            + self.cache_write_1h * tokens.cache_write_1h
            + self.output * (output - reasoning)
            + self.reasoning * reasoning
            + self.web_search * tokens.web_searches
            + self.request
        )

    def floats(self, tokens: Tokens) -> tuple[float, float, float, float]:
        """What a fresh, a read, a written and an output token of this call cost on average."""
        fresh, read, write, write_1h, output, reasoning = self._floats
        if tokens.cache_write_1h:
            write += (write_1h - write) * tokens.cache_write_1h / tokens.cache_write
        if tokens.reasoning and tokens.output:
            output += (reasoning - output) * min(tokens.reasoning / tokens.output, 1)
        return fresh, read, write, output

    @cached_property
    def _floats(self) -> list[float]:
        writes = self.cache_write, self.cache_write_1h
        return [*map(float, (self.input, self.cache_read, *writes, self.output, self.reasoning))]


def is_cloud_id(model: str) -> bool:
    """Such an id names the region and so the price, which the response's model does not."""
    return "@" in model or _BEDROCK_ID.match(model) is not None


class PriceList:
    def __init__(self, own: Sequence[OwnPrice] = ()) -> None:
        get_snapshot()  # Loading takes a moment, which the first call should not have to wait for.
        # The latest date wins, and then the last entry.
        self._own = sorted(own, key=lambda price: price.since or date.min)[::-1]
        self._listed_rates: dict[object, tuple[Rates, ...]] = {}
        self._rates = lru_cache(maxsize=50_000)(self._rates_in_period)

    def cost(self, model: str, tokens: Tokens, at_ns: int, **seller: str) -> Decimal | None:
        """Dollars, or None where no price is known. `seller` is as `rates` takes it."""
        rates = self.rates(model, tokens, at_ns, **seller)
        return rates.cost(tokens) if rates else None

    def rates(
        self,
        model: str,
        tokens: Tokens,
        at_ns: int,
        *,
        provider: str = "",
        host: str = "",
        tier: str = "",
    ) -> Rates | None:
        for rates in self._rates(model, provider, host, tier, at_ns // _PERIOD_NS):
            if (tokens.input or 0) > rates.above:
                return rates
        return None

    def _rates_in_period(
        self, model: str, provider: str, host: str, tier: str, period: int
    ) -> tuple[Rates, ...]:
        when = datetime.fromtimestamp(period * _PERIOD_NS // 10**9, UTC)
        model, provider = model.lower(), provider.lower()
        for own in self._own:
            if (
                (model == own.model.lower() or fnmatchcase(model, own.model.lower()))
                and (own.provider or provider).lower() == provider
                and (own.since or date.min) <= when.date()
            ):
                return _tiers(
                    ModelPrice(
                        input_mtok=own.input,
                        output_mtok=own.output,
                        cache_read_mtok=own.cache_read,
                        cache_write_mtok=own.cache_write,
                        cache_write_1h_mtok=own.cache_write_1h,
                    )
                )
        listed = _listed(model, provider, host)
        if listed is None:
            return ()
        seller, info = listed
        # A reseller's list borrows the maker's standard prices, but not its tiers.
        if not tier or not any(info is own_model for own_model in seller.models):
            tier = ""
        context = {"service_tier": tier, "speed": tier, "processing": tier} if tier else None
        price = info.get_prices(when, context)
        # Most periods share their prices, which are objects that live as long as the process.
        same_prices = tuple((key, id(amount)) for key, amount in vars(price).items())
        if same_prices not in self._listed_rates:
            self._listed_rates[same_prices] = _tiers(price)
        return self._listed_rates[same_prices]


@lru_cache(maxsize=4096)
def _listed(model: str, provider: str, host: str) -> tuple[Provider, ModelInfo] | None:
    for name, seller, url in _lookups(model, provider, host):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, seller, url)
    return None


def _lookups(model: str, provider: str, host: str) -> Iterator[tuple[str, str | None, str | None]]:
    """Who may have sold the call, most certain first."""
    model = re.sub(r"\[\w+\]$", "", model).removeprefix("models/")
    seller = _seller(provider)
    if host:
        yield model, None, f"https://{host}/"
    if seller in _WIRE_FORMATS and is_cloud_id(model):
        yield model, "google" if "@" in model else "aws", None
    if seller:
        yield model, seller, None
    prefix, _, rest = model.partition("/")
    # An open model behind another vendor's client costs whatever its host charges.
    may_guess = not seller or (seller in _WIRE_FORMATS and _ONE_SELLER.search(model))
    if rest and (may_guess or seller == _seller(prefix)):
        yield rest, _seller(prefix), None
    elif may_guess:
        yield model, None, None


def _seller(provider: str) -> str:
    return next(
        (seller for word, seller in _PROVIDERS.items() if word in provider),
        provider.partition(".")[0],
    )


def _tiers(price: ModelPrice) -> tuple[Rates, ...]:
    """The rates for each length of input, longest first."""
    amounts = {key: amount for key, amount in vars(price).items() if amount is not None}
    if amounts and not amounts.keys() & {"input_mtok", "output_mtok"}:
        return ()  # Sold by the second or the page, which spans do not report.
    starts = {
        tier.start
        for amount in amounts.values()
        if isinstance(amount, TieredPrices)
        for tier in amount.tiers
    }
    return tuple(_rates_above(start, amounts) for start in sorted({-1, *starts}, reverse=True))


def _rates_above(above: int, amounts: dict[str, Decimal | TieredPrices]) -> Rates:
    def rate(key: str, otherwise: Decimal) -> Decimal:
        amount = amounts.get(key)
        if amount is None:
            return otherwise
        if isinstance(amount, TieredPrices):
            reached = [tier.price for tier in amount.tiers if tier.start <= above]
            amount = reached[-1] if reached else amount.base
        return amount / (1000 if key.endswith("kcount") else 1_000_000)

    fresh, output = rate("input_mtok", _FREE), rate("output_mtok", _FREE)
    write = rate("cache_write_mtok", fresh)
    return Rates(
        above,
        input=fresh,
        cache_read=rate("cache_read_mtok", fresh),
        cache_write=write,
        cache_write_1h=rate("cache_write_1h_mtok", write),
        output=output,
        reasoning=rate("output_reasoning_mtok", output),
        web_search=rate("web_searches_kcount", _FREE),
        request=rate("requests_kcount", _FREE),
    )
