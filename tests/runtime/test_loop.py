import asyncio
import json
from types import SimpleNamespace

import pytest

from jurat import claude
from jurat_collector.otlp.export_request import ExportRequest, decode
from jurat_runtime.loop import AgentLoop
from jurat_runtime.outbox import Outbox
from jurat_runtime.runs import recorded
from jurat_runtime.tools.function_tool import FunctionTool
from jurat_runtime.workspace.agents import load_agent
from jurat_server.demo.request_rules import API_KEY, RequestError, blocks_of
from jurat_server.demo.scripted_model import Reply, ScriptedModel
from tests.support.product import write
from tests.support.spans import settle_records


def double(number: int) -> dict:
    """Double a number."""
    return {"result": 2 * number, "unit": "é"}


def explode() -> str:
    raise ValueError("no fuel")


async def wait() -> str:
    await asyncio.sleep(600)


@pytest.fixture
def play(tmp_path):
    def play(*replies, keys="", key=API_KEY, cancel_after=None):
        def script(request):
            reply = replies[min(len(request["messages"]) // 2, len(replies) - 1)]
            if isinstance(reply, Exception):
                raise reply
            return reply

        write(tmp_path, {".agents/agents/a.md": f"---\n{keys}\n---\n" + "Be exact. " * 300})
        model, outbox = ScriptedModel(script), Outbox(tmp_path / "outbox")
        tools = {function.__name__: FunctionTool(function) for function in (double, explode, wait)}

        async def run(url):
            async with claude.connect(base_url=url, api_key=key, direct=True) as client:
                agent, recorder = load_agent(tmp_path, "a"), outbox.recorder()
                loop = AgentLoop(agent, tools, client, recorder)
                task = asyncio.create_task(recorded(agent, loop, recorder, "Go."))
                if cancel_after:
                    while len(list((tmp_path / "outbox").glob("*.pb"))) < cancel_after:
                        await asyncio.sleep(0.01)
                    task.cancel()
                return await task

        with model.serving() as url:
            result = asyncio.run(run(url))
        records = []
        outbox.deliver(lambda body: records.extend(decode(ExportRequest("traces", body))))
        return SimpleNamespace(
            run=result, model=model, trace=settle_records(records)[result.trace_id]
        )

    return play


def test_a_run_is_one_trace_with_the_models_own_counts(play, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    monkeypatch.setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "5")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    calls = [("double", {"number": 2}), ("double", {"number": 3})]
    played = play(
        Reply("On it.", calls, thinking="Two sums."), Reply("4 and 6."), keys="effort: low"
    )
    assert (played.run.status, played.run.answer) == ("succeeded", "4 and 6.")
    kinds = [node.step.kind for node in played.trace.outline.nodes]
    assert kinds == ["agent", "model", "tool", "tool", "model"]
    for call, billed in zip(played.trace.calls, played.model.billed, strict=True):
        read, written = billed["cache_read_input_tokens"], billed["cache_creation_input_tokens"]
        prompt = billed["input_tokens"] + read + written
        assert call.tokens[:4] == (prompt, billed["output_tokens"], read, written)
    shown = [block["content"] for block in played.model.requests[1]["messages"][2]["content"]]
    assert [entry.result for entry in played.trace.content.evidence] == shown
    assert json.loads(shown[1]) == {"result": 6, "unit": "é"}
    assert played.model.requests[0]["output_config"] == {"effort": "low"}


def test_one_marker_is_on_the_system_prompt_and_one_follows_the_newest_message(play):
    played = play(
        *[Reply(calls=[("double", {"number": 1})], thinking="Again.")] * 8, Reply("Done.")
    )
    for request in played.model.requests:
        marked = [block for block in blocks_of(request) if "cache_control" in block]
        assert marked == [request["system"][-1], request["messages"][-1]["content"][-1]]
    calls = played.trace.calls
    assert [call.tokens.cache_read for call in calls[1:]] == [
        call.tokens.input for call in calls[:-1]
    ]


def test_a_tools_failure_goes_back_to_the_model(play):
    calls = [("explode", {}), ("double", {"number": "x"}), ("missing", {})]
    played = play(Reply(calls=calls), Reply("All three failed."))
    evidence = played.trace.content.evidence
    assert (played.run.status, [entry.is_error for entry in evidence]) == ("succeeded", [True] * 3)
    causes = (
        "ValueError: no fuel",
        "number: Input should be a valid integer",
        "no tool named missing",
    )
    assert all(cause in entry.result for cause, entry in zip(causes, evidence, strict=True))


def test_the_step_budget_ends_a_run_without_running_tools_for_nothing(play):
    played = play(Reply(calls=[("double", {"number": 1})]), keys="max_steps: 3")
    assert (played.run.status, played.run.answer, played.trace.status) == ("limited", None, "error")
    assert (len(played.model.requests), len(played.trace.content.evidence)) == (3, 2)


@pytest.mark.parametrize(
    ("reply", "options", "status", "exit_code", "advice"),
    [
        (Reply("Half", stop_reason="max_tokens"), {}, "limited", 1, "max_tokens"),
        (Reply(stop_reason="refusal"), {}, "failed", 1, "refusal"),
        (Reply("Hi"), {"key": "wrong"}, "failed", 2, "ANTHROPIC_API_KEY"),
        (Reply("Hi"), {"keys": "model: claude-none"}, "failed", 2, "no model claude-none"),
        (RequestError("Overloaded", 529, "overloaded_error"), {}, "failed", 3, "try again"),
        (RequestError("prompt is too long"), {}, "failed", 1, "prompt is too long"),
    ],
)
def test_each_way_of_stopping_says_what_to_do(play, reply, options, status, exit_code, advice):
    played = play(reply, **options)
    assert (played.run.status, played.run.problem.exit_code) == (status, exit_code)
    assert advice in str(played.run.problem)
    assert len(played.trace.calls) == 1


def test_a_broken_stream_still_bills_its_prompt_as_a_lower_bound(play):
    [call] = play(Reply("Never", breaks=True)).trace.calls
    assert (call.failed, call.lacks_usage, call.tokens.output) == (True, True, None)
    assert call.cost > 0


def test_a_cancelled_run_keeps_its_finished_steps(play):
    played = play(Reply(calls=[("wait", {})]), cancel_after=1)
    assert (played.run.status, len(played.trace.calls)) == ("cancelled", 1)
