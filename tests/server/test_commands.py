import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from jurat_collector.otlp import envelope
from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.scripted_model import Reply, ScriptedModel
from tests.support.product import DATA, eventually, jurat, serving, write
from tests.support.spans import Trace, conversation

AGENT = {
    ".agents/agents/reader.md": "---\ntools: [read_file, our_tools:count]\n---\nRead, then answer.",
    "our_tools.py": "def count(word: str) -> int:\n    print('noise')\n    return len(word)\n",
    "note.txt": "The key is under the mat.",
}


@pytest.fixture
def api_env():
    def script(request):
        if len(request["messages"]) == 1:
            return Reply(calls=[("read_file", {"path": "note.txt"}), ("count", {"word": "mat"})])
        return Reply("Under the mat.\x1b[2J")

    with ScriptedModel(script).serving() as url:
        yield {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY}


def test_runs_with_no_server_share_the_data_and_a_server_then_shows_them(tmp_path, api_env):
    write(tmp_path, AGENT)
    command = ("run", "reader", "Where is the key?", "--workspace", tmp_path, "--session", "s9")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: jurat(*command, "--json", env=api_env), range(2)))
    results = [json.loads(run.stdout) for run in runs]
    assert [(r["status"], r["usage"]["model_calls"]) for r in results] == [("succeeded", 2)] * 2
    assert (tmp_path / ".jurat/.gitignore").read_text() == "*\n"
    with serving(tmp_path) as server:
        trace = server.get(f"traces/{results[0]['trace_id']}")
        assert [entry["result"] for entry in trace["evidence"]] == [AGENT["note.txt"], "3"]
        assert trace["usage"] == results[0]["usage"]
        third = jurat(*command, env=api_env)
        assert (third.returncode, third.stdout) == (0, "Under the mat.[2J\n")
        assert f"{server.url}/ui/trace?id=" in third.stderr
        assert server.get("usage", session="s9")["total"]["traces"] == 3


def test_the_steps_of_a_crashed_run_reach_the_next_server(tmp_path, api_env):
    write(tmp_path, AGENT | {"our_tools.py": "import os\ndef count(word: str):\n    os._exit(9)\n"})
    assert jurat("run", "reader", "Go", "--workspace", tmp_path, env=api_env).returncode == 9
    with serving(tmp_path) as server:
        [trace] = eventually(lambda: server.get("traces")["items"])
    assert (trace["status"], trace["agent"], trace["usage"]["model_calls"]) == (
        "incomplete",
        "reader",
        1,
    )


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "reader", "Hi"], "set ANTHROPIC_API_KEY"),
        (["run", "raeder", "Hi"], "did you mean `reader`?"),
        (["run", "broken", "Hi"], "broken.md:2: unknown key `tols`"),
        (["run", "reader", " "], "prompt is empty"),
        (["serve", "--host", "0.0.0.0"], "no authentication"),
        (["serve", "--judge", "claude"], "set ANTHROPIC_API_KEY"),
        (["judge", "absent.jsonl"], "Cannot read"),
        (["import", "absent.pb"], "does not exist"),
        (["demo"], "is not empty"),
    ],
)
def test_bad_input_gets_one_line_that_says_what_to_do(tmp_path, arguments, advice):
    write(tmp_path, AGENT | {".agents/agents/broken.md": "---\ntols: []\n---\nHi"})
    done = jurat(*arguments, env={"JURAT_WORKSPACE": str(tmp_path), "HOME": str(tmp_path)})
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in line


def test_a_port_or_data_directory_in_use_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for option, other in (("--port", "--grpc-port"), ("--grpc-port", "--port")):
            done = jurat("serve", "--workspace", tmp_path, option, port, other, 0)
            assert done.returncode == 2
            assert done.stderr.startswith(f"Port {port} is in use: choose another with {option}")
    with serving(tmp_path) as server:
        done = jurat("serve", "--workspace", tmp_path, "--port", 0, "--grpc-port", 0)
    [line] = done.stderr.splitlines()
    assert (done.returncode, server.process.returncode) == (2, 0)
    assert f"in use by the server at {server.url}" in line


def records_in(folder):
    return sorted(
        packed for file in folder.iterdir() for packed in envelope.unpack(file.read_bytes())
    )


def test_export_and_import_move_everything(tmp_path):
    def run(*arguments, data):
        done = jurat(*arguments, "--json", "--data", tmp_path / data)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    imported = run("import", DATA / "traffic", data="first")
    exported = run("export", tmp_path / "out", data="first")
    assert imported == exported | {"problems": []}
    assert exported["log_records"] > 0
    run("import", tmp_path / "out", tmp_path / "out", data="second")
    assert run("export", tmp_path / "again", data="second") == exported
    assert records_in(tmp_path / "again") == records_in(tmp_path / "out")
    rebuilt = run("rebuild", data="second")
    truths = [json.loads(file.read_text()) for file in (DATA / "traffic").glob("*/truth.json")]
    assert rebuilt["before"] == rebuilt["after"]
    assert rebuilt["after"]["cost_usd"] == pytest.approx(sum(truth["cost_usd"] for truth in truths))


def test_import_reads_each_layout_and_goes_on_past_a_bad_line(tmp_path):
    def document(number):
        span = {"traceId": f"{number:032x}", "spanId": "ab" * 8, "startTimeUnixNano": 5}
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    lines = f"\ufeff{json.dumps(document(1))}\r\n\r\n{{oops\r\n{json.dumps(document(2))}\r\n"
    write(tmp_path, {"in/a.JSONL": lines, "in/b.json": "\n" + json.dumps(document(3), indent=2)})
    body = conversation("a", "b", "c").body()
    (tmp_path / "in/c.pb.gz").write_bytes(gzip.compress(len(body).to_bytes(4) + body))
    (tmp_path / "in/d.pb").write_bytes(b"not OTLP at all")
    done = jurat("import", tmp_path / "in", "--workspace", tmp_path)
    assert (done.returncode, done.stdout) == (2, "Imported 7 spans and 0 log records.\n")
    first, second = done.stderr.splitlines()
    assert ("a.JSONL:3: " in first, "d.pb: " in second) == (True, True)


def test_rebuild_prices_history_and_new_spans_with_a_new_price(tmp_path):
    old, new = Trace(), Trace()
    for trace in (old, new):
        trace.chat(model="home-made")
    with serving(tmp_path) as server:
        assert server.send(old)["unpriced_calls"] == 1
        write(tmp_path, {".agents/prices.yaml": "- model: home-made\n  input: one\n  output: 2\n"})
        broken = jurat("rebuild", "--workspace", tmp_path)
        assert (broken.returncode, "prices.yaml:2" in broken.stderr) == (2, True)
        write(tmp_path, {".agents/prices.yaml": "- model: home-made\n  input: 1\n  output: 2\n"})
        assert "unpriced before, $0.0012 now" in jurat("rebuild", "--workspace", tmp_path).stdout
        usage = server.send(old, new)
    assert (usage["cost_usd"], usage["unpriced_calls"]) == (0.0024, 0)
