"""Cache misses: their causes, their price, and who is not to blame."""

import json
import os
import random

import pytest

from tests.support.product import DATA
from tests.support.spans import NOON_NS, Trace, said, settled

RULES = "Follow the rules. " * 600
MINUTE = 60_000
# Of a million tokens to the usual model.
FRESH, READ, WRITE = 2, 0.1, 2.5


def talk(turns, topic="a"):
    """A conversation up to the user's message in that turn."""
    roles = ["user", "assistant"] * turns
    return [said(role, f"{topic} {n}") for n, role in enumerate(roles[:-1])]


def call(trace, turn, read, written, *, system=RULES, topic="a", at=None, more=None, **options):
    counts = {
        "gen_ai.usage.cache_read.input_tokens": read,
        "gen_ai.usage.cache_write.input_tokens": written,
    }
    if system:
        options = {"given": [said("system", system), *talk(turn, topic)]} | options
        options["made"] = [said("assistant", f"{topic} {2 * turn - 1}")]
    start = turn * 1000 if at is None else at
    tokens = options.pop("input", read + written + 3), 10
    return trace.chat(tokens, more=counts | (more or {}), at=(start, start + 500), **options)


def causes(trace):
    return [(miss.cause, miss.tokens) for miss in settled(trace).cache.misses]


def after_a_write(read, written, first=None, **second):
    trace = Trace()
    call(trace, 1, 0, 3000, **first or {})
    call(trace, 2, read, written, **second)
    return trace


def tools(*names, marked=False):
    listed = [{"name": name} for name in names]
    listed[-1] |= {"cache_control": {"type": "ephemeral"}} if marked else {}
    return {"more": {"gen_ai.tool.definitions": json.dumps(listed)}}


HOUR = {"more": {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 3000}}
TRIMMED = {"given": [said("system", RULES), said("user", "Earlier: a"), *talk(2)[1:]]}
SILENT = {"system": None}


@pytest.mark.parametrize(
    ("read", "first", "second", "cause"),
    [
        (3000, {}, {}, None),
        (2950, {}, {}, None),
        (0, {}, {"system": RULES + "It is Tuesday."}, "system_changed"),
        (1000, tools("a"), tools("a") | {"system": "Wholly new rules."}, "system_changed"),
        (0, {}, {"system": "You are the critic."}, None),
        (0, tools("a"), tools("b") | {"system": RULES + "Here is a document."}, "tools_changed"),
        (0, tools("a", "b"), tools("b", "a"), "tools_changed"),
        (0, tools("a", "b", marked=True), tools("a", "b"), "unknown"),
        (2000, {}, TRIMMED, "messages_changed"),
        (0, {}, {"model": "claude-opus-5-6"}, "model_changed"),
        (0, {}, {"at": 6 * MINUTE}, "expired"),
        (0, {}, {"at": 4 * MINUTE}, "unknown"),
        (0, HOUR, {"at": 30 * MINUTE}, "unknown"),
        (0, HOUR, {"at": 70 * MINUTE}, "expired"),
        (0, {}, {"at": 600 * MINUTE}, None),
        (0, {}, {"at": 1100}, None),
        (0, SILENT, SILENT, "unknown"),
        (0, SILENT, SILENT | {"at": 6 * MINUTE}, "expired"),
        (0, SILENT, SILENT | {"model": "claude-opus-5-6"}, "model_changed"),
        (0, {}, {"system": "Give this chat a title.", "model": "claude-haiku-5-5"}, None),
        (0, {}, {"system": "You search.", "topic": "b"}, None),
    ],
)
def test_the_cause_of_a_miss(read, first, second, cause):
    trace = after_a_write(read, 3500 - read, first, **second)
    assert causes(trace) == ([(cause, 3000 - read)] if cause else [])


def test_waste_is_what_the_same_calls_would_have_cost_less_with_a_hit():
    missed, hit = settled(after_a_write(0, 3500)), settled(after_a_write(3000, 500))
    dearer = sum(call.cost for call in missed.calls) - sum(call.cost for call in hit.calls)
    assert missed.cache.misses[0].wasted_usd == pytest.approx(float(dearer))


@pytest.mark.parametrize(
    ("model", "size", "cause"),
    [
        ("claude-sonnet-4-6", 1500, "not_cached"),
        ("claude-sonnet-4-6", 700, None),
        ("claude-haiku-4-5", 3000, None),
        ("gpt-4o", 3000, "unknown"),
        ("home-made", 9000, None),
    ],
)
def test_calls_that_use_no_cache(model, size, cause):
    trace = Trace()
    for turn in (1, 2):
        call(trace, turn, 0, 0, model=model, input=size + 100 * turn)
    assert causes(trace) == ([(cause, size + 100)] if cause else [])


def test_the_waste_of_not_caching_allows_for_the_price_of_writing():
    trace = Trace()
    for turn in (1, 2, 3):
        call(trace, turn, 0, 0, input=2000 * turn)
    wasted = sum(miss.wasted_usd for miss in settled(trace).cache.misses)
    assert wasted == pytest.approx((6000 * (FRESH - READ) - 4000 * (WRITE - FRESH)) / 1e6)


def test_no_marker_is_advised_for_a_prompt_that_comes_back_too_late():
    trace = Trace()
    for turn in (1, 2):
        call(trace, turn, 0, 0, input=5000, at=turn * 20 * MINUTE)
    assert causes(trace) == []


def test_separate_calls_that_share_their_examples_are_no_conversation():
    trace = Trace()
    for number, size in enumerate([1, 2, 3]):
        asked = [said("user", f"review {number}, part {part}") for part in range(size)]
        given = [said("system", RULES), *talk(2)[:2], *asked]
        call(
            trace, 1, 2500 * bool(number), 600 + 2500 * (not number), given=given, at=number * 1000
        )
    assert causes(trace) == []


def test_waste_does_not_depend_on_how_calls_are_cut_into_traces(server):
    session, whole, turns = os.urandom(4).hex(), Trace(), []
    for turn in (1, 2, 3, 4):
        turns.append(Trace(NOON_NS + turn * 10**9))
        call(whole, turn, 0, 0, input=2000 * turn)
        call(turns[-1], turn, 0, 0, input=2000 * turn, at=0, more={"session.id": session})
    server.send(whole, *turns)
    wasted = server.get("cache-misses", trace_id=whole.id)["wasted_usd"]
    assert server.get("cache-misses", session=session)["wasted_usd"] == pytest.approx(wasted)
    assert wasted > 0 == server.get("cache-misses", session=session, model="other")["wasted_usd"]


def test_long_history_behind_the_last_marker_is_not_cached():
    trace = Trace()
    call(trace, 1, 0, 2000, input=2100)
    call(trace, 2, 2000, 0, input=9000)
    call(trace, 3, 2000, 0, input=9500)
    assert causes(trace) == [("not_cached", 7000)]


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("place", ["in a tool", "named", "bare"])
def test_a_sub_agent_is_not_blamed_for_its_own_prefix(place, recorded):
    trace, quiet = Trace(), {} if recorded else SILENT
    root = trace.agent(at=(0, 9000))
    parent = root
    if place == "in a tool":
        parent = trace.tool("delegate", "done", parent=root, at=(1600, 4000))
    elif place == "named":
        parent = trace.agent("researcher", parent=root, at=(1600, 4000))
    own = {"system": "You search. " * 900, "topic": "b", "parent": parent} | quiet
    call(trace, 1, 0, 3000, parent=root, **quiet)
    call(trace, 1, 0, 5000, at=2000, **own)
    call(trace, 2, 5000, 400, at=3000, **own)
    call(trace, 2, 3000, 500, at=5000, parent=root, **quiet)
    assert causes(trace) == []


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (2, 0, 1)])
def test_a_session_is_followed_across_traces_in_any_order_of_arrival(server, order):
    session, turns = os.urandom(4).hex(), []
    for turn, (minute, system) in enumerate([(0, "9:00"), (1, "9:01"), (9, "9:01")], 1):
        turns.append(trace := Trace(NOON_NS + minute * 60 * 10**9))
        root = trace.agent(session, {"session.id": session, "gen_ai.agent.version": "7"})
        call(trace, turn, 0, 3000 + 100 * turn, system=f"It is {system}. {RULES}", parent=root)
    for index in order:
        server.send(turns[index])
    first, (second,), (third,) = (server.get(f"traces/{t.id}/cache")["misses"] for t in turns)
    assert (first, second["earlier_trace_id"], third["cause"]) == ([], turns[0].id, "expired")
    shown = second["difference"]
    assert (shown["common"], shown["before"], shown["after"]) == ("It is ", "9:00.", "9:01.")
    ranking = server.get("cache-misses", agent=session)
    assert [(row["version"], row["cause"], row["tokens"]) for row in ranking["rows"]] == [
        ("7", "expired", 3200),
        ("7", "system_changed", 3100),
    ]
    assert ranking["wasted_usd"] == pytest.approx(6300 * (WRITE - READ) / 1e6)
    (found,) = server.get("traces", agent=session, cache_cause="expired")["items"]
    assert found["trace_id"] == turns[2].id


def test_a_turn_with_no_history_should_still_read_the_system_prompt(server):
    session, turns = os.urandom(4).hex(), []
    for number, read in enumerate([0, 2900, 0]):
        turns.append(trace := Trace(NOON_NS + number * 10**10))
        system = f"It is 9:0{number // 2}. {RULES}"
        call(
            trace,
            1,
            read,
            3000 - read,
            system=system,
            topic=f"t{number}",
            more={"session.id": session},
        )
    server.send(*turns)
    found = [server.get(f"traces/{turn.id}/cache")["misses"] for turn in turns]
    assert [[(m["cause"], m["is_estimate"]) for m in misses] for misses in found] == [
        [],
        [],
        [("system_changed", True)],
    ]


def test_a_conversation_that_always_hits_is_never_blamed_whatever_runs_beside_it():
    generator = random.Random(6)
    for _ in range(60):
        trace, cached, turns = Trace(), {}, dict.fromkeys("abc", 0)
        for step in range(12):
            topic = generator.choice("abc")
            turns[topic] += 1
            read, written = cached.get(topic, 0), generator.randint(1100, 4000)
            system = f"You are the expert on {topic * 5}."
            call(trace, turns[topic], read, written, system=system, topic=topic, at=step * 1000)
            cached[topic] = read + written
        assert causes(trace) == []


@pytest.mark.parametrize("name", sorted(folder.name for folder in (DATA / "cache").iterdir()))
def test_what_real_libraries_sent(server, name):
    truth = server.send_folder(f"cache/{name}")
    misses = server.get(f"traces/{truth['trace_ids'][0]}/cache")["misses"]
    assert {miss["cause"] for miss in misses} == {truth["cache_cause"]} - {None}
    for miss in misses:
        assert 0 < miss["wasted_usd"] < truth["cost_usd"]
        if name in ("system_changed", "tools_changed", "messages_changed"):
            assert miss["difference"]["before"] != miss["difference"]["after"]
