"""Series, costs, tools, orders and exports."""

import csv
import io
import os
import random
import tarfile

import pyarrow.parquet
import pytest

from tests.support.product import DATA, eventually, serving
from tests.support.spans import NOON_NS, Trace, asks, conversation, gets, said

HOUR_NS = 3600 * 10**9
PARTS = ("fresh_input_usd", "cache_write_usd", "cache_read_usd", "output_usd", "other_usd")


@pytest.fixture(scope="module")
def fleet(server):
    """Forty runs of one agent, an hour apart. Its second version begins with the thirtieth."""
    name, generator, traces = os.urandom(4).hex(), random.Random(8), []
    for number in range(40):
        traces.append(trace := Trace(NOON_NS + number * HOUR_NS))
        labels = {"gen_ai.agent.version": "2" if number >= 30 else "1", "user.id": f"u{number % 3}"}
        root = trace.agent(name, labels, at=(0, 1000 + number), error="x" * (number % 10 == 0))
        counts = {
            "gen_ai.usage.cache_read.input_tokens": generator.randrange(3000),
            "gen_ai.usage.cache_write.input_tokens": 1000,
            "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": generator.randrange(1000),
            "anthropic.usage.server_tool_use.web_search_requests": int(number == 5),
        }
        trace.chat((generator.choice([5000, 9000, 300_000]), 70), more=counts, parent=root)
    server.send(*traces)
    return name


@pytest.mark.parametrize("by", ["model", "version", "user", "day"])
def test_the_parts_of_cost_add_up_and_so_do_the_rows(server, fleet, by):
    report = server.get("costs", agent=fleet, by=by)
    total = report["total"]
    assert total["cost_usd"] == server.get("usage", agent=fleet)["total"]["cost_usd"]
    assert total["other_usd"] == pytest.approx(0.01)
    for key in ("cost_usd", "saved_usd", *PARTS):
        assert sum(row[key] for row in report["rows"]) == pytest.approx(total[key])


def test_what_caching_saved_is_the_difference_from_the_same_call_without_it(server):
    cached, plain = Trace(), Trace()
    counts = {
        "gen_ai.usage.cache_read.input_tokens": 700,
        "gen_ai.usage.cache_write.input_tokens": 200,
    }
    cached.chat(more=counts)
    plain.chat()
    saving = server.send(plain)["cost_usd"] - server.send(cached)["cost_usd"]
    assert server.get("costs", trace_id=cached.id)["total"]["saved_usd"] == pytest.approx(saving)


def test_an_overview_adds_up_and_marks_the_new_version(server, fleet):
    day = {"from": "2027-01-03T08:00", "to": "2027-01-04T04:00", "agent": fleet}
    found = server.get("overview", **day)
    whole, buckets = found["whole"], found["buckets"]
    assert (whole["runs"], whole["errors"], found["previous"]["runs"]) == (20, 2, 20)
    assert sum(bucket["runs"] for bucket in buckets) == 20
    assert sum(b["cost"]["cost_usd"] for b in buckets) == pytest.approx(whole["cost"]["cost_usd"])
    assert [(c["version"], c["at"]) for c in found["version_changes"]] == [
        ("2", "2027-01-03T18:00:00Z")
    ]
    assert {c["name"] for c in found["changes"] if c["direction"]} == {"latency_ms"}
    for bucket in buckets[:4]:
        behind = server.get("traces", agent=fleet, **{"from": bucket["start"], "to": bucket["end"]})
        assert len(behind["items"]) == bucket["runs"]
    assert server.get("series", agent=fleet)["whole"]["runs"] == 40
    assert server.get("overview", agent="nobody")["whole"]["runs"] == 0


def test_a_late_calls_cost_leads_to_its_trace_and_a_far_future_stays_out_of_a_period(server):
    name = os.urandom(4).hex()
    long, future = (Trace(NOON_NS + n * HOUR_NS, {"service.name": name}) for n in (0, 600_000))
    long.chat(parent=long.span(at=(0, 900_000)), at=(600_000, 601_000))
    future.chat()
    server.send(long, future)
    then = {"agent": name, "from": "2027-01-02T12:10", "to": "2027-01-02T12:11"}
    assert server.get("series", **then)["whole"]["cost"]["model_calls"] == 1
    assert len(server.get("traces", running=True, **then)["items"]) == 1
    assert server.get("series", agent=name, **{"from": "2020-01-01"})["whole"]["end"] < "2090"


def test_a_tool_call_that_two_traces_report_counts_once(server):
    truth = server.send_folder("traffic/double-langgraph-openai-split-traces")
    assert [row["calls"] for row in server.get("tools", trace_id=truth["trace_ids"])["rows"]] == [1]


@pytest.mark.parametrize("sort", ["newest", "oldest", "cost", "duration", "tokens"])
def test_each_order_pages_through_every_trace_and_gives_its_neighbours(server, fleet, sort):
    items, cursor = [], ""
    while cursor is not None:
        page = server.get("traces", agent=fleet, sort=sort, limit=7, cursor=cursor)
        items, cursor = items + page["items"], page["next_cursor"]
    keys = {"cost": "cost_usd", "tokens": "input_tokens", "duration": "duration_ms"}
    values = [(item | item["usage"])[keys.get(sort, "start")] for item in items]
    assert values == sorted(values, reverse=sort != "oldest")
    ids = [None, *(item["trace_id"] for item in items), None]
    assert len(set(ids)) == 41
    for at in (1, 17, 40):
        beside = server.get(f"traces/{ids[at]}/neighbours", agent=fleet, sort=sort)
        assert beside == {"previous": ids[at - 1], "next": ids[at + 1]}


def test_a_tool_is_charged_the_growth_of_the_prompt_and_an_earlier_turns_tool_is_not(server):
    with_span = conversation("Where?", "It is in Leeds. " * 20, "Leeds.")
    in_messages = Trace()
    history = [said("assistant", asks("c0", "earlier")), said("tool", gets("c0", "old"))]
    in_messages.chat(given=history, made=[said("assistant", asks("c1", "look_up"))], at=(0, 10))
    history += [
        said("assistant", asks("c1", "look_up")),
        said("tool", gets("c1", "x" * 90) | {"is_error": True}),
    ]
    in_messages.chat((1130, 5), given=history, at=(20, 30))
    server.send(with_span, in_messages)
    both = [with_span.id, in_messages.id]
    (row,) = server.get("tools", trace_id=both)["rows"]
    assert (row["tool"], row["calls"], row["failed_calls"]) == ("look_up", 2, 1)
    assert (row["tokens"], row["p50_ms"]) == (100 + 30, 90)
    (failed,) = server.get("traces", trace_id=both, failed_tool="look_up")["items"]
    assert failed["trace_id"] == in_messages.id


@pytest.mark.parametrize("text", ["=1+1", " +x", "@SUM(A1)", "-2", 'plain, "é"\nline'])
def test_an_export_holds_text_as_text(server, text):
    trace = conversation(text, "r", text)
    cost = server.send(trace)["cost_usd"]
    files = {
        form: server.http.get(f"/api/v1/traces.{form}", params={"trace_id": trace.id}).content
        for form in ("csv", "parquet")
    }
    (row,) = csv.DictReader(io.StringIO(files["csv"].decode("utf-8-sig")))
    assert row["question_preview"] == (text if text.startswith("plain") else f"'{text}")
    (exact,) = pyarrow.parquet.read_table(io.BytesIO(files["parquet"])).to_pylist()
    assert (exact["trace_id"], exact["question_preview"]) == (trace.id, text)
    assert float(exact["cost_usd"]) == float(row["cost_usd"]) == cost


def test_data_in_format_1_opens_whole_and_gains_what_is_new(tmp_path):
    with tarfile.open(DATA / "format-1.tar.gz") as stored:
        stored.extractall(tmp_path / ".jurat", filter="data")
    with serving(tmp_path) as server:
        assert server.get("usage")["total"]["cost_usd"] == 0.05133225
        (cause,) = eventually(lambda: server.get("cache-misses")["rows"])
        eventually(lambda: not server.get("traces")["unread_traces"])
        trace = server.get(f"traces/{cause['worst_trace_id']}")
        assert (cause["cause"], trace["label"], len(trace["spans"])) == ("system_changed", True, 5)
        assert trace["judgement"]["claims"]
        total = server.get("costs")["total"]
        assert (total["cost_usd"], total["other_usd"]) == (0.05133225, 0)
        assert len(server.get("tools")["rows"]) == 3
        assert server.get("traces", q="Brekke")["items"]
