from datetime import UTC, date, datetime
from decimal import Decimal

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given, settings
from hypothesis import strategies as st

from jurat.figures import cost, dollars
from jurat.prices import OwnPrice, PriceList
from jurat.usage import Tokens, counted, read_usage
from tests.support.spans import NOON_NS, PRICES

MILLION_IN = Tokens(1_000_000, 0)
LISTED = [
    (provider.id, model.id)
    for provider in get_snapshot().providers
    if provider.id in ("anthropic", "openai", "google", "aws", "deepseek", "perplexity", "x-ai")
    for model in provider.models
    if model.is_match(model.id)
]
counts = st.integers(0, 400_000)


@settings(max_examples=600)
@given(
    st.sampled_from(LISTED),
    st.tuples(counts, counts, counts, counts, counts, counts),
    st.integers(1_700_000_000, 1_800_000_000),
    st.sampled_from(["", "batch", "priority", "flex", "fast"]),
)
def test_the_arithmetic_agrees_with_the_price_lists_own(listed, parts, seconds, tier):
    (provider, model), (fresh, read, short, hour, said, thought) = listed, parts
    tokens = Tokens(fresh + read + short + hour, said + thought, read, short + hour, hour, thought)
    ours = PRICES.cost(model, tokens, seconds * 10**9, provider=provider, tier=tier)
    theirs = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=read,
            cache_write_tokens=short + hour,
            cache_write_1h_tokens=hour,
            output_reasoning_tokens=thought,
        ),
        model,
        provider_id=provider,
        genai_request_timestamp=datetime.fromtimestamp(seconds, UTC),
        price_context=dict.fromkeys(("service_tier", "speed", "processing"), tier)
        if tier
        else None,
    )
    by_the_token = theirs.model_price.input_mtok or theirs.model_price.output_mtok
    assert ours == theirs.total_price or (ours is None and not by_the_token)


@pytest.mark.parametrize(
    ("model", "provider", "price"),
    [
        ("claude-haiku-4-5", "", "1"),
        ("Claude-Haiku-4-5[1m]", "anthropic.messages", "1"),
        ("anthropic/claude-haiku-4-5", "", "1"),
        ("claude-haiku-4-5", "openai", "1"),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", "anthropic", "1.1"),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", "aws.bedrock", "1"),
        ("bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0", "", "1.1"),
        ("claude-haiku-4-5@20251001", "gcp.vertex_ai", "1"),
        ("models/gemini-2.5-flash", "gcp.gemini", "0.3"),
        ("gpt-4o", "azure.ai.openai", "2.5"),
    ],
)
def test_model_ids_as_senders_write_them(model, provider, price):
    assert PRICES.cost(model, MILLION_IN, NOON_NS, provider=provider) == Decimal(price)


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("home-made", ""),
        ("", ""),
        ("mistral-small", "ollama"),
        ("mistral-small", "openai"),
        ("whisper-1", "openai"),
    ],
)
def test_unknown_is_unpriced(model, provider):
    assert PRICES.cost(model, MILLION_IN, NOON_NS, provider=provider) is None


def test_own_prices_win_from_their_date():
    prices = PriceList(
        [
            OwnPrice("claude-haiku-*", Decimal("0.25"), Decimal(1), since=date(2027, 1, 2)),
            OwnPrice("claude-haiku-*", Decimal("0.5"), Decimal(1), since=date(2027, 1, 1)),
            OwnPrice("claude-haiku-*", Decimal(9), Decimal(9), provider="other"),
        ]
    )
    days = [NOON_NS - back * 86_400 * 10**9 for back in (2, 1, 0)]
    assert [prices.cost("claude-haiku-4-5", MILLION_IN, day) for day in days] == [1, 0.5, 0.25]


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 30},
        {
            "prompt_tokens": 100,
            "completion_tokens": 30,
            "prompt_tokens_details": {"cached_tokens": 80},
        },
        {"input_tokens": 100, "output_tokens": 30, "input_tokens_details": {"cached_tokens": 80}},
        {"input_tokens": 100, "output_tokens": 30, "input_token_details": {"cache_read": 80}},
        {"inputTokens": 20, "outputTokens": 30, "cacheReadInputTokens": 80},
        {
            "promptTokenCount": 100,
            "cachedContentTokenCount": 80,
            "candidatesTokenCount": 10,
            "thoughtsTokenCount": 20,
        },
        {
            "input_tokens": 15,
            "cache_read_input_tokens": 80,
            "output_tokens": 25,
            "iterations": [{"type": "compaction", "input_tokens": 5, "output_tokens": 5}],
        },
    ],
)
def test_each_providers_usage_object_gives_inclusive_counts(usage):
    assert read_usage(usage)[:3] == (100, 30, 80)


def test_a_total_gives_away_an_input_that_leaves_out_the_cache():
    assert counted(500, 10, 100, total=610).input == 600
    assert counted(500, 10, 100, total=510).input == 500


@given(counts, counts, counts, counts)
def test_merging_a_report_with_a_poorer_one_changes_nothing(fresh, read, write, output):
    full = counted(fresh + read + write + 1, output, read, write)
    for poorer in (Tokens(), Tokens(fresh + 1, output), Tokens(full.input, None), full):
        assert full.completed_by(poorer) == full
        assert poorer.completed_by(full) == full


def test_small_amounts_stay_readable_and_unknown_is_never_zero():
    amounts = [0, 0.0000952, 0.0042, 0.5, 0.99999, 1234.5]
    assert list(map(dollars, amounts)) == [
        "$0",
        "$0.0000952",
        "$0.0042",
        "$0.50",
        "$1.00",
        "$1,234.50",
    ]
    unknown = {"cost_is_lower_bound": True, "unpriced_calls": 1}
    assert [cost(unknown | {"cost_usd": usd}) for usd in (0, 2)] == ["unpriced", "≥ $2.00"]
