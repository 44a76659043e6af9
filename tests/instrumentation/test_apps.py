"""Whole apps, each in a process of its own, against a real collector and the real SDK."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.scripted_model import Reply, ScriptedModel
from tests.support.product import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
APP = """
import anthropic
{before}
client = anthropic.Anthropic()
{after}
marker = dict(type="ephemeral", ttl="1h")
system = [dict(type="text", text="Be brief. " * 400, cache_control=marker)]
request = dict(model="claude-sonnet-5-6", max_tokens=99, system=system)
messages = [{{"role": "user", "content": "Where is the zither?"}}]
first = client.messages.create(messages=messages, **request)
result = {{"type": "tool_result", "tool_use_id": first.content[0].id, "content": "Shelf nine"}}
messages += [dict(role="assistant", content=first.content), dict(role="user", content=[result])]
with client.messages.stream(messages=messages, **request) as stream:
    stream.get_final_message()
"""
OWN_PROVIDER = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
trace.set_tracer_provider(provider)
"""


def script(request):
    if len(request["messages"]) == 1:
        return Reply(calls=[("find_order", {"order_id": "A-104"})])
    return Reply("It is on shelf nine.")


@pytest.fixture
def run_app(server):
    def run(code, traces=2, **env):
        model, project = ScriptedModel(script), os.urandom(4).hex()
        with model.serving() as url:
            settings = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY}
            settings |= {"JURAT_ENDPOINT": server.url, "JURAT_PROJECT": project}
            done = subprocess.run(
                [sys.executable, "-c", code],
                env=os.environ | settings | env,
                capture_output=True,
                text=True,
            )
        assert (done.returncode, done.stderr) == (0, "")
        eventually(lambda: server.get("usage", project=project)["total"]["traces"] == traces)
        usage = server.get("usage", project=project)["total"]
        assert usage["model_calls"] == len(model.billed)
        for ours, theirs in (
            ("output_tokens", "output_tokens"),
            ("cache_read_tokens", "cache_read_input_tokens"),
            ("cache_write_tokens", "cache_creation_input_tokens"),
        ):
            assert usage[ours] == sum(call[theirs] for call in model.billed)
        newest = server.get("traces", project=project)["items"][0]
        return server.get(f"traces/{newest['trace_id']}"), usage, done.stdout

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import jurat; jurat.configure()", ""),
        ("import jurat; jurat.configure(); jurat.configure()", ""),
        ("", "import jurat; jurat.configure(); client = jurat.trace_anthropic(client)"),
    ],
)
def test_an_anthropic_app_gets_full_traces_from_three_lines_at_most(run_app, before, after):
    trace, usage, _ = run_app(APP.format(before=before, after=after))
    assert (trace["question"], trace["answer"]) == ("Where is the zither?", "It is on shelf nine.")
    assert [(e["tool"], e["result"]) for e in trace["evidence"]] == [("find_order", "Shelf nine")]
    written, read = usage["cache_write_tokens"], usage["cache_read_tokens"]
    fresh = usage["input_tokens"] - written - read
    assert written == read > 0
    millionths = 2 * fresh + 4 * written + 0.1 * read + 10 * usage["output_tokens"]
    assert usage["cost_usd"] == pytest.approx(millionths / 1e6)


def test_an_existing_provider_keeps_its_own_exporter(run_app):
    *_, printed = run_app(
        APP.format(before=OWN_PROVIDER + "import jurat; jurat.configure()", after="")
    )
    assert printed.count('"name": "anthropic.messages.create"') == 2


def test_with_capture_off_no_librarys_content_leaves_the_app(run_app):
    app = APP.format(before="import jurat; jurat.configure()", after="")
    env = {
        "JURAT_CAPTURE_CONTENT": "Off",
        "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content",
    }
    trace, _, _ = run_app(app, **env)
    assert not any(word in str(trace).lower() for word in ("zither", "shelf", "brief"))
    assert trace["usage"]["cost_usd"] > 0


def test_the_example_app_is_one_trace(run_app):
    trace, _, printed = run_app((EXAMPLES / "anthropic_app.py").read_text(), traces=1)
    assert printed.strip() == trace["answer"] == "It is on shelf nine."
    assert (trace["agent"], trace["version"], trace["session"]) == ("order-helper", "1", "chat-1")
    assert [span["kind"] for span in trace["spans"]] == ["agent", "model", "tool", "model"]
    assert len(trace["evidence"]) == 1


def test_importing_jurat_needs_only_opentelemetry():
    code = "import sys, jurat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"anthropic", "pydantic", "genai_prices", "orjson", "numpy"} & set(loaded)
