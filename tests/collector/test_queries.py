import os

import pytest

from tests.support.spans import NOON_NS, Trace, conversation

HOUR_NS = 3600 * 10**9
HOSTILE = "o'b\\r{x:String}\"%s--"


@pytest.fixture(scope="module")
def ask(server):
    """Three traces, a day apart, in a project of their own."""
    project = os.urandom(4).hex()
    traces = {}
    for day, (name, model, session, millis) in enumerate(
        [
            ("alpha", "claude-sonnet-5-6", "s1", 1000),
            ("beta", "claude-opus-5-6", "s1", 2000),
            (HOSTILE, "home-made", "s2", 6000),
        ]
    ):
        trace = traces[name] = Trace(NOON_NS + day * 24 * HOUR_NS, {"jurat.project": project})
        labels = {"session.id": session, "user.id": f"u{day}", "gen_ai.agent.version": f"v{day}"}
        root = trace.agent(name, labels, at=(0, millis), error="broke" if name == "beta" else "")
        trace.chat(model=model, parent=root, at=(0, millis // 2))
        trace.tool(f"tool{day}", "fine", parent=root)
    server.send(*traces.values())
    return lambda path, **parameters: server.get(path, project=project, **parameters)


@pytest.mark.parametrize(
    ("wanted", "agents"),
    [
        ({}, [HOSTILE, "beta", "alpha"]),
        ({"from": "2027-01-03T12:00:00Z"}, [HOSTILE, "beta"]),
        ({"to": "2027-01-03T13:00:00+01:00"}, ["alpha"]),
        ({"from": "2027-01-03", "to": "2027-01-04"}, ["beta"]),
        ({"agent": [HOSTILE, "alpha"]}, [HOSTILE, "alpha"]),
        ({"version": "v1"}, ["beta"]),
        ({"model": "claude-opus-5-6"}, ["beta"]),
        ({"tool": "tool0"}, ["alpha"]),
        ({"session": "s1"}, ["beta", "alpha"]),
        ({"user": "u2"}, [HOSTILE]),
        ({"status": "error"}, ["beta"]),
        ({"verdict": "faithful"}, []),
        ({"verdict": "unjudged", "session": "s2"}, [HOSTILE]),
        ({"min_cost_usd": 0.003, "max_cost_usd": 0.003}, ["alpha"]),
        ({"min_duration_ms": 2000, "max_duration_ms": 5000}, ["beta"]),
        ({"q": HOSTILE}, [HOSTILE]),
    ],
)
def test_filters(ask, wanted, agents):
    assert [item["agent"] for item in ask("traces", **wanted)["items"]] == agents
    assert ask("usage", **wanted)["total"]["traces"] == len(agents)


def test_usage_by_day_and_model(ask):
    report = ask("usage", group_by="day,model")
    assert [(r["day"], r["model"], r["traces"], r["unpriced_calls"]) for r in report["rows"]] == [
        ("2027-01-02", "claude-sonnet-5-6", 1, 0),
        ("2027-01-03", "claude-opus-5-6", 1, 0),
        ("2027-01-04", "home-made", 1, 1),
    ]
    assert report["rows"][0]["cost_usd"] == 0.003
    assert report["total"] == ask("usage")["total"]
    assert report["total"]["cost_is_lower_bound"]


def test_a_call_counts_on_the_day_that_it_was_made(server):
    trace = Trace(NOON_NS + 12 * HOUR_NS - 10**9)
    root = trace.agent(at=(0, 3000))
    trace.chat((1, 1), parent=root, at=(0, 500))
    trace.chat((20, 2), parent=root, at=(2000, 2500))
    server.send(trace)
    rows = server.get("usage", trace_id=trace.id, group_by="day")["rows"]
    assert [(row["traces"], row["input_tokens"]) for row in rows] == [(1, 1), (0, 20)]
    assert (
        server.get("usage", trace_id=trace.id, **{"from": "2027-01-03"})["total"]["input_tokens"]
        == 20
    )


def test_latency_percentiles(ask):
    total = ask("latency")["total"]
    assert (total["count"], total["p50_ms"], total["p90_ms"]) == (3, 2000, pytest.approx(5200))
    by_model = ask("latency", group_by="model")
    assert by_model["of"] == "model_calls"
    assert {row["model"]: row["p50_ms"] for row in by_model["rows"]}["home-made"] == 3000
    assert ask("latency", user="nobody")["total"]["p50_ms"] is None


def test_sessions_sum_their_traces_and_page(ask):
    first = ask("sessions", limit=1)
    second = ask("sessions", limit=1, cursor=first["next_cursor"])
    [session] = second["items"]
    assert (first["items"][0]["session"], session["session"], second["next_cursor"]) == (
        "s2",
        "s1",
        None,
    )
    assert (session["agents"], session["failed_traces"]) == (["alpha", "beta"], 1)
    assert session["usage"] == ask("usage", session="s1")["total"]


def test_paging_visits_each_trace_once_though_their_times_are_equal(server):
    project = os.urandom(4).hex()
    traces = [Trace(resource={"jurat.project": project}) for _ in range(7)]
    for trace in traces:
        trace.span()
    server.send(*traces)
    seen, cursor = [], ""
    while cursor is not None:
        page = server.get("traces", project=project, limit=3, cursor=cursor)
        seen += [item["trace_id"] for item in page["items"]]
        cursor = page["next_cursor"]
    assert seen == sorted((trace.id for trace in traces), reverse=True)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("ZEPHYR", True),
        ("café", True),
        ("crème", True),
        ("afterbreak", True),
        ("ЖИЛЬЯ", True),
        ("東京", True),
        ("京東", False),
        ("QX-7781", True),
        ("7781-QX", False),
        ('"left the depot"', True),
        ('"depot the left"', False),
        ("depot zephyr", True),
        ("depot absent", False),
        ("zeph", False),
        ("tool_call_response", False),
    ],
)
def test_search_finds_words_as_people_read_them(server, query, found):
    result = '{"note": "caf\\u00e9\\nafterbreak", "id": "QX-7781"}'
    trace = conversation("“Zephyr” Crème? Для жилья 東京駅へ", result, "It left the depot.")
    server.send(trace)
    assert bool(server.get("traces", q=query, trace_id=trace.id)["items"]) is found


def test_search_reaches_all_of_a_long_result(server):
    trace = conversation("Aardvark?", "filler " * 300_000 + "zymurgy", "Done.")
    server.send(trace)
    assert server.get("traces", q="aardvark zymurgy", trace_id=trace.id)["items"]


def test_search_takes_a_trace_id(server):
    trace = conversation("a", "b", "c")
    server.send(trace)
    assert [item["trace_id"] for item in server.get("traces", q=trace.id.upper())["items"]] == [
        trace.id
    ]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("traces?limit=0", 422, "limit"),
        ("traces?cursor=nonsense", 422, "cursor"),
        ("traces?agnet=x", 422, "agnet"),
        ("usage?group_by=colour", 422, "group_by"),
        ("usage?from=yesterday", 422, "from"),
        ("traces/xyz", 422, "trace_id"),
        ("traces/" + "1" * 32, 404, "no trace"),
    ],
)
def test_a_bad_query_names_its_cause(server, path, status, cause):
    response = server.http.get(f"/api/v1/{path}")
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_empty_parameters_mean_no_filter(server):
    reply = server.http.get("/api/v1/usage?from=&to=&group_by=&trace_id=").json()
    assert reply == server.get("usage")


def test_other_spans_are_kept_and_shown_as_sent(server):
    trace = Trace()
    span = trace.span("SELECT", {"db.rows": 3, "db.tags": ["a"]}, scope="sql")
    trace.log("", {}, span=span, body="slow query")
    server.send(trace)
    assert server.get(f"traces/{trace.id}")["spans"][0]["kind"] == "other"
    raw = server.get(f"traces/{trace.id}/spans/{span.span_id.hex()}")
    assert (raw["scope"], raw["attributes"]) == ("sql", {"db.rows": 3, "db.tags": ["a"]})
    assert raw["events"][0]["body"] == "slow query"
