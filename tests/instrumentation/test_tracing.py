import asyncio
import json

import pytest
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import jurat
from jurat.tracing import default_recorder


@pytest.fixture
def finished(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(default_recorder, "provider", provider)
    return lambda: {span.name: span for span in exporter.get_finished_spans()}


def text_in(span, key):
    return json.loads(span.attributes[f"gen_ai.{key}.messages"])[0]["parts"][0]["content"]


def test_decorators_write_conventional_spans(finished):
    @jurat.tool
    def add(a, b=1):
        return {"sum": a + b}

    @jurat.agent("maths", version=2)
    def solve(client, question):
        return f"It is {add(2)['sum']}."

    with jurat.session("s1", user=7):
        assert solve({"api_key": "secret"}, "2 + 1?") == "It is 3."
    run, call = finished()["invoke_agent maths"], finished()["execute_tool add"]
    assert (text_in(run, "input"), text_in(run, "output")) == ("2 + 1?", "It is 3.")
    assert call.parent.span_id == run.context.span_id
    assert dict(call.attributes) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.agent.name": "maths",
        "gen_ai.agent.version": "2",
        "gen_ai.conversation.id": "s1",
        "user.id": "7",
        "gen_ai.tool.name": "add",
        "gen_ai.tool.call.arguments": '{"a": 2}',
        "gen_ai.tool.call.result": '{"sum": 3}',
    }


def test_concurrent_async_runs_keep_their_own_identity(finished):
    async def run(name):
        async with jurat.agent(name, session=name):
            await asyncio.sleep(0)
            await jurat.tool(name)(asyncio.sleep)(0)

    async def both():
        await asyncio.gather(run("a"), run("b"))

    asyncio.run(both())
    for name in "ab":
        call = finished()[f"execute_tool {name}"]
        assert call.attributes["gen_ai.conversation.id"] == name
        assert call.parent.span_id == finished()[f"invoke_agent {name}"].context.span_id


def test_a_generators_span_covers_its_work_and_not_its_callers(finished):
    @jurat.agent
    def talk():
        with jurat.tool("inside"):
            heard = yield "Hel"
        yield heard

    @jurat.agent
    async def stream():
        yield "a"
        yield "b"

    async def first_only():
        pieces = stream()
        await anext(pieces)
        await pieces.aclose()

    words = talk()
    next(words)
    with jurat.tool("outside"):
        assert [words.send("lo"), *words] == ["lo"]
    asyncio.run(first_only())
    spans = finished()
    assert spans["execute_tool outside"].parent is None
    assert spans["execute_tool inside"].parent.span_id == spans["invoke_agent talk"].context.span_id
    assert [text_in(spans[f"invoke_agent {n}"], "output") for n in ("talk", "stream")] == [
        "Hello",
        "a",
    ]
    assert spans["invoke_agent stream"].status.is_ok


def test_a_model_call_reads_a_providers_response(finished):
    with jurat.model_call("gpt-4o", provider="openai", input="Hi") as call:
        call.set_output(
            {
                "id": "r1",
                "choices": [{"message": {"role": "assistant", "content": "Hello."}}],
                "usage": {
                    "prompt_tokens": 9,
                    "completion_tokens": 2,
                    "prompt_tokens_details": {"cached_tokens": 4},
                },
            }
        )
    span = finished()["chat gpt-4o"]
    names = ("usage.input_tokens", "usage.cache_read.input_tokens", "response.id")
    assert [span.attributes[f"gen_ai.{name}"] for name in names] == [9, 4, "r1"]
    assert text_in(span, "output") == "Hello."


def test_the_apps_own_error_passes_through_and_marks_the_span(finished):
    with pytest.raises(KeyError), jurat.tool("find"):
        raise KeyError("gone")
    assert finished()["execute_tool find"].status.description == "KeyError: 'gone'"


def test_a_failure_in_tracing_never_reaches_the_app(finished):
    class Unprintable:
        def __str__(self):
            raise RuntimeError

    class Broken(SpanProcessor):
        def on_start(self, span, parent_context=None):
            raise RuntimeError

    loop = []
    loop.append(loop)
    echo = jurat.tool(lambda value: value)
    for _ in range(2):
        for awkward in (Unprintable(), loop, {(1, 2): 3}, "\ud800"):
            with jurat.session(awkward), jurat.agent("a", version=awkward, input=awkward):
                assert echo(awkward) is awkward
        default_recorder.provider.add_span_processor(Broken())
