"""Each model call counts once."""

import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.spans import Trace, records_of, said, settle_records, settled

CACHE = {"gen_ai.usage.cache_read.input_tokens": 800}
SDK = "com.anthropic.sdk.python"


def inputs(trace):
    return sorted(call.tokens.input or 0 for call in settled(trace).calls)


def test_nested_copies_merge_field_by_field():
    trace = Trace()
    outer = trace.chat(model=None, made=[said("assistant", "Hello there.")], more=CACHE)
    trace.chat(id="m1", parent=outer, at=(1, 999), scope="client")
    result = settled(trace)
    [call] = result.calls
    assert (call.model, call.tokens.cache_read, call.spans) == ("claude-sonnet-5-6", 800, 2)
    assert call.cost == Decimal("0.00148")
    assert result.content.answer == "Hello there."


def test_siblings_from_two_libraries_pair_by_counts_when_one_has_no_id():
    trace = Trace()
    root = trace.span()
    for offset in (0, 5):
        trace.chat(parent=root, at=(offset, 500), scope="wrapper")
        trace.chat(id=f"m{offset}", parent=root, at=(offset + 1, 499), scope=SDK)
    assert inputs(trace) == [1000, 1000]


@pytest.mark.parametrize("ids", [(None, None), ("a", "b")])
def test_concurrent_calls_with_equal_counts_stay_two(ids):
    trace = Trace()
    root = trace.span()
    for response_id in ids:
        trace.chat(id=response_id, parent=root)
    assert inputs(trace) == [1000, 1000]


def test_a_server_that_reuses_one_response_id_still_gets_each_call_counted():
    trace = Trace()
    root = trace.span()
    for start in (0, 100, 200):
        trace.chat(id="chatcmpl-1", parent=root, at=(start, start + 90), scope="wrapper")
        trace.chat(id="chatcmpl-1", parent=root, at=(start + 1, start + 89), scope=SDK)
    assert inputs(trace) == [1000] * 3


def test_a_model_span_that_adds_up_its_children_is_no_call():
    trace = Trace()
    outer = trace.chat((300, 30))
    trace.chat((100, 10), parent=outer, at=(1, 400))
    trace.chat((200, 20), parent=outer, at=(500, 900))
    assert inputs(trace) == [100, 200]


def test_a_different_call_inside_a_model_span_counts():
    trace = Trace()
    outer = trace.chat(id="main")
    trace.chat((50, 2), id="guard", model="claude-haiku-5-5", parent=outer, at=(1, 50))
    assert inputs(trace) == [50, 1000]


def test_a_call_made_by_a_tool_inside_a_model_span_counts():
    trace = Trace()
    tool = trace.tool("summarise", "done", parent=trace.chat(), at=(100, 900))
    trace.chat(parent=tool, at=(200, 800))
    assert inputs(trace) == [1000, 1000]


def test_a_retry_counts_its_failed_attempt_only_if_that_was_sent():
    for sent, failed_calls in (({"http.response.status_code": 529}, 1), ({}, 0)):
        trace = Trace()
        outer = trace.chat()
        trace.chat(None, more=sent, error="no", parent=outer, at=(1, 100), scope=SDK)
        trace.chat(parent=outer, at=(200, 900), scope=SDK)
        assert [call.failed for call in settled(trace).calls] == [True] * failed_calls + [False]


def test_a_failure_that_two_libraries_report_side_by_side_is_one_call():
    trace = Trace()
    root = trace.span()
    trace.chat(None, error="429", parent=root, at=(0, 100), scope="wrapper")
    trace.chat(None, error="429", parent=root, at=(1, 99), scope=SDK)
    assert inputs(trace) == [0]


def test_an_agents_totals_count_only_when_it_has_no_model_spans():
    trace = Trace()
    totals = {"gen_ai.usage.input_tokens": 300, "gen_ai.usage.output_tokens": 30}
    root = trace.agent(more=totals | {"gen_ai.request.model": "claude-sonnet-5-6"})
    assert inputs(trace) == [300]
    trace.chat((100, 10), parent=root, at=(1, 400))
    trace.chat((200, 20), parent=root, at=(500, 900))
    assert inputs(trace) == [100, 200]


def test_a_call_reported_only_in_a_log_record_counts():
    trace = Trace()
    root = trace.span()
    for at in (100, 200):
        details = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "claude-sonnet-5-6",
            "gen_ai.usage.input_tokens": 70,
        }
        trace.log("gen_ai.client.inference.operation.details", details, span=root, at=at)
    assert inputs(trace) == [70, 70]


def test_a_logfire_stream_with_no_span_around_it_is_one_call():
    request, ending = Trace(), Trace()
    request.chat(None, more={"logfire.span_type": "span"})
    ending.chat(more={"logfire.span_type": "log"}, at=(1200, 1200))
    assert (inputs(request), inputs(ending)) == ([], [1000])


def test_a_span_sent_again_with_more_in_it_is_one_span():
    trace = Trace()
    first, second = trace.chat(None, made=[said("assistant", "Yes.")]), trace.chat(at=(0, 2000))
    second.span_id = first.span_id
    result = settled(trace)
    assert (result.outline.source.span_count, result.content.answer) == (1, "Yes.")
    assert inputs(trace) == [1000]


def test_parents_that_form_a_loop_lose_no_span():
    trace = Trace()
    one, own_parent = trace.span(), trace.chat((5, 5))
    one.parent_span_id = trace.chat(parent=one).span_id
    own_parent.parent_span_id = own_parent.span_id
    assert inputs(trace) == [5, 1000]


def test_a_chain_deeper_than_pythons_stack_settles():
    trace, parent = Trace(), None
    for _ in range(3000):
        parent = trace.span(parent=parent)
    trace.chat(parent=parent)
    assert inputs(trace) == [1000]


@pytest.mark.parametrize("stray_first", [True, False])
@pytest.mark.parametrize("main_id", ["same", None])
def test_a_copy_in_another_trace_counts_on_the_agents_trace(server, stray_first, main_id):
    start = random.randrange(10**18, 15 * 10**17)
    main, stray = Trace(start), Trace(start)
    main.chat(id=main_id, parent=main.agent(), at=(10, 900), scope="framework")
    stray.chat(id="same", more=CACHE, at=(20, 890), scope=SDK)
    for trace in (stray, main) if stray_first else (main, stray):
        server.send(trace)
    assert server.usage(main)["cache_read_tokens"] == 800
    assert [server.usage(trace)["model_calls"] for trace in (main, stray)] == [1, 0]
    assert server.get(f"traces/{stray.id}")["counted_in"] == [main.id]


WAYS = ("nested", "sibling", "other_trace", "log", "totals")


@given(
    st.lists(
        st.tuples(st.sampled_from([(10, 1), (20, 2)]), st.sets(st.sampled_from(WAYS))),
        min_size=1,
        max_size=6,
    ),
    st.booleans(),
    st.randoms(use_true_random=False),
)
def test_totals_are_exact_however_calls_are_repeated_and_ordered(calls, concurrent, order):
    main, strays = Trace(), []
    root = main.span(at=(0, 10_000))
    for number, (tokens, ways) in enumerate(calls):
        start = 10 + (number if concurrent else 1000 * number)
        at, inside, response = (start, start + 900), (start + 1, start + 899), f"m{number}"
        counts = {"gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.output_tokens": tokens[1]}
        parent = main.agent(more=counts, parent=root, at=at) if "totals" in ways else root
        span = main.chat(tokens, id=response, parent=parent, at=at, scope="framework")
        if "nested" in ways:
            main.chat(tokens, parent=span, at=inside, scope="wrapper")
        if "sibling" in ways:
            main.chat(tokens, id=response, parent=root, at=inside, scope="patcher")
        if "other_trace" in ways:
            strays.append(Trace())
            strays[-1].chat(tokens, id=response, at=inside, scope=SDK)
        if "log" in ways:
            details = {"gen_ai.operation.name": "chat", "gen_ai.response.id": response} | counts
            main.log("gen_ai.client.inference.operation.details", details, span=span, at=at[1])
    records = 2 * records_of(main, *strays)
    order.shuffle(records)
    traces = settle_records(records)
    assert sorted(call.tokens[:2] for call in traces[main.id].calls) == sorted(t for t, _ in calls)
    assert not any(traces[stray.id].calls for stray in strays)
