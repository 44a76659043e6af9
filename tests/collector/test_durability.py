"""Nothing acknowledged is lost, through crashes, outages and bursts."""

import shutil

import pytest

from jurat.errors import UsageError
from jurat_collector import limits, search_text, settler
from jurat_collector.backlog import Backlog
from jurat_collector.store.connection import Store
from jurat_collector.store.schema import MIGRATIONS, migrate
from jurat_server import server as server_module
from jurat_server.service import Service
from jurat_server.settings import Places, Serving
from tests.support.product import Server, eventually, serving
from tests.support.spans import conversation


@pytest.fixture
def inside(tmp_path, monkeypatch):
    """A server in this process, with its collector within reach."""
    services = []

    def remembered(*arguments):
        services.append(Service(*arguments))
        return services[0]

    monkeypatch.setattr(server_module, "Service", remembered)
    with server_module.running(Places.of(tmp_path), Serving()) as url:
        server = Server(url)
        server.collector = services[0].collector
        yield server


def a_run(word="lamp"):
    return conversation(f"Where is my {word}?", "In Leeds.", "It is in Leeds.")


def test_a_kill_right_after_the_acknowledgement_loses_nothing(tmp_path):
    traces = [a_run() for _ in range(20)]
    with serving(tmp_path) as server:
        for trace in traces:
            assert server.post(trace.body()).status_code == 200
        server.process.kill()
    with serving(tmp_path) as server:
        eventually(lambda: server.usage(*traces)["spans"] == 80)
        assert server.send(*traces)["input_tokens"] == 20 * 2200


def test_a_late_span_joins_a_trace_from_before_a_restart(tmp_path):
    trace = a_run()
    root, *children = (span for _, span in trace.scoped)
    with serving(tmp_path) as server:
        server.post(trace.body(*children))
    with serving(tmp_path) as server:
        server.post(trace.body(root))
        usage = server.usage(trace)
    assert (usage["traces"], usage["spans"], usage["model_calls"]) == (1, 4, 2)


def test_a_store_outage_is_503_and_then_recovers(inside):
    trace = a_run()
    inside.collector.store.command("DETACH TABLE records")
    refused = inside.post(trace.body())
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert inside.http.get("/healthz").status_code == 503
    inside.collector.store.command("ATTACH TABLE records")
    assert inside.http.get("/healthz").status_code == 200
    assert inside.send(trace)["spans"] == 4


def test_spans_acknowledged_while_settling_fails_are_settled_later(inside, caplog):
    trace = a_run()
    inside.collector.store.command("DETACH TABLE trace_texts")
    assert inside.post(trace.body()).status_code == 200
    eventually(lambda: "Settling failed" in caplog.text)
    inside.collector.store.command("ATTACH TABLE trace_texts")
    eventually(lambda: inside.usage(trace)["model_calls"] == 2)
    assert inside.collector.intake.backlog.size == 0


def test_a_trace_that_cannot_be_settled_holds_up_no_other(inside, monkeypatch):
    bad, *good = (a_run() for _ in range(4))
    of_trace = search_text.of_trace
    monkeypatch.setattr(
        search_text, "of_trace", lambda t: ["\ud800"] if t.trace_id == bad.id else of_trace(t)
    )
    inside.post(b"".join(trace.body() for trace in (bad, *good)))
    assert (inside.usage(*good)["traces"], inside.usage(bad)["traces"]) == (3, 0)
    monkeypatch.setattr(search_text, "of_trace", of_trace)
    inside.http.post("/api/v1/rebuild")
    assert inside.usage(bad)["spans"] == 4


def test_a_full_backlog_is_503_until_there_is_room(inside, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.05)
    trace, backlog = a_run(), inside.collector.intake.backlog
    backlog.add(limits.BACKLOG_BYTES + 1)
    assert inside.post(trace.body()).status_code == 503
    backlog.add(-limits.BACKLOG_BYTES - 1)
    assert inside.send(trace)["spans"] == 4


def test_a_burst_is_counted_at_once_and_read_afterwards(inside, monkeypatch):
    traces = [a_run("zeppelin") for _ in range(520)]
    with monkeypatch.context() as burst:
        burst.setattr(Backlog, "saturated", True)
        burst.setattr(settler, "_READ_ANYWAY_SECONDS", 3600)
        inside.post(b"".join(trace.body() for trace in traces))
        assert inside.usage(traces[0])["cost_usd"] == 0.0059
        page = inside.get("traces", limit=1)
        assert (page["unread_traces"], page["items"][0]["answer"]) == (520, "")
        assert inside.get(f"traces/{traces[0].id}")["answer"] == "It is in Leeds."
    page = inside.get("traces", q="zeppelin", limit=1000)
    assert (page["unread_traces"], len(page["items"])) == (0, 520)
    assert {item["answer"] for item in page["items"]} == {"It is in Leeds."}
    assert inside.get("usage")["total"]["model_calls"] == 1040


def test_the_newest_traces_are_read_even_if_a_burst_never_ends(inside, monkeypatch):
    monkeypatch.setattr(Backlog, "saturated", True)
    monkeypatch.setattr(settler, "_READ_ANYWAY_SECONDS", 0.2)
    inside.send(a_run())
    eventually(lambda: inside.get("traces")["items"][0]["answer"] == "It is in Leeds.")


def test_migrations_run_once_in_order_and_newer_data_is_refused(tmp_path):
    later = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (later / "0900_first.sql").write_text("CREATE TABLE notes (n UInt8) ENGINE = Log;\n")
    (later / "1000_second.sql").write_text("INSERT INTO notes VALUES (1);\n")
    store = Store(tmp_path)
    try:
        for folder in (MIGRATIONS, later, later):
            migrate(store, folder)
        assert store.rows("SELECT n FROM notes") == [{"n": 1}]
        with pytest.raises(UsageError, match="upgrade Jurat"):
            migrate(store)
    finally:
        store.close()
