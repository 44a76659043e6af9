"""The question, answer and evidence that settling finds."""

import json

from hypothesis import given
from hypothesis import strategies as st

from jurat_collector.transcript import Transcript
from tests.support.spans import Trace, asks, conversation, gets, said, settled


def results(trace):
    return [(entry.tool, entry.result) for entry in settled(trace).content.evidence]


def test_a_tool_span_and_its_message_are_one_entry():
    content = settled(conversation("Where?", "In Leeds.", "It is in Leeds.")).content
    [entry] = content.evidence
    assert (entry.tool, entry.arguments, entry.result) == ("look_up", '{"key": "k"}', "In Leeds.")
    assert (content.question, content.answer) == ("Where?", "It is in Leeds.")


def test_the_evidence_is_what_the_model_saw_unless_that_was_recorded_short():
    whole = "row " * 100
    for shown, kept in (
        ("redacted by the app", "redacted by the app"),
        (whole[:90] + "...", whole),
    ):
        trace = Trace()
        trace.tool("query", whole, call_id="c1", at=(0, 10))
        trace.chat(given=[said("tool", gets("c1", shown))], at=(20, 30))
        assert results(trace) == [("query", kept)]


def test_results_of_earlier_turns_are_evidence():
    trace = Trace()
    history = [
        said("user", "Where is it?"),
        said("assistant", asks("c0", "track")),
        said("tool", gets("c0", "Leeds")),
        said("assistant", "In Leeds."),
        said("user", "Say again?"),
    ]
    trace.chat(given=history, made=[said("assistant", "Leeds.")])
    assert results(trace) == [("track", "Leeds")]
    assert settled(trace).content.question == "Say again?"


def test_a_call_id_that_is_reused_keeps_both_results():
    trace, history = Trace(), []
    for turn, result in enumerate(("first", "second")):
        trace.tool("poll", result, call_id="call_0", at=(100 * turn, 100 * turn + 10))
        history += [said("assistant", asks("call_0", "poll")), said("tool", gets("call_0", result))]
        trace.chat(given=history, at=(100 * turn + 20, 100 * turn + 30))
    assert results(trace) == [("poll", "first"), ("poll", "second")]


def test_records_that_look_like_content_blocks_stay_whole():
    rows = json.dumps([{"type": "text", "text": "Hi", "author": "desk"}, {"text": "B", "rank": 2}])
    trace = Trace()
    trace.tool("search", rows)
    assert results(trace) == [("search", rows)]


def test_retrieved_documents_are_evidence_but_their_ids_alone_are_not():
    trace = Trace()
    flat = {f"retrieval.documents.{n}.document.content": f"text {n}" for n in (0, 2, 10)}
    trace.span("find", {"openinference.span.kind": "RETRIEVER"} | flat, at=(0, 1))
    for start, document in ((2, {"id": "d", "content": "page"}), (4, {"id": "e", "score": 0.5})):
        found = {"gen_ai.retrieval.documents": json.dumps([document])}
        trace.span("get", {"gen_ai.operation.name": "retrieval"} | found, at=(start, start + 1))
    assert results(trace) == [("find", "text 0\n\ntext 2\n\ntext 10"), ("get", "page")]
    assert settled(trace).content.evidence_is_partial


def test_a_sub_agents_reply_is_not_the_answer():
    trace = Trace()
    root = trace.agent("lead", {"gen_ai.agent.version": "3"})
    trace.chat(made=[said("assistant", "Asking.", asks("c1", "expert"))], parent=root, at=(0, 10))
    tool = trace.tool("expert", "Blue.", parent=root, at=(20, 90))
    expert = trace.agent("expert", {"gen_ai.agent.version": "9"}, parent=tool, at=(21, 89))
    trace.chat(made=[said("assistant", "Blue.")], parent=expert, at=(22, 88))
    result = settled(trace)
    assert (result.content.answer, result.agent, result.version) == (None, "lead", "3")
    assert [call.agent for call in result.calls] == ["lead", "expert"]


def test_the_version_falls_back_to_the_services():
    trace = Trace(resource={"service.name": "shop", "service.version": "2.1"})
    trace.chat()
    assert (settled(trace).agent, settled(trace).version) == ("shop", "2.1")


def test_messages_cut_by_an_attribute_limit_mark_the_evidence_as_partial():
    trace = Trace()
    trace.chat(more={"gen_ai.input.messages": json.dumps([said("user", "x" * 99)])[:60]})
    result = settled(trace)
    assert (result.content.evidence_is_partial, result.content.question) == (True, "")
    assert result.calls[0].tokens.input == 1000


def test_openllmetrys_flat_messages_and_tool_spans():
    trace = Trace()
    root = trace.span(
        "plan.workflow",
        {
            "traceloop.span.kind": "workflow",
            "traceloop.entity.name": "plan",
            "traceloop.association.properties.session_id": "s1",
        },
    )
    tool = {"traceloop.span.kind": "tool", "traceloop.entity.name": "weather"}
    trace.span("weather.tool", tool | {"traceloop.entity.output": '"Rain"'}, parent=root, at=(1, 2))
    flat = {
        "llm.request.type": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.usage.prompt_tokens": 40,
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "Weather?",
        "gen_ai.prompt.1.role": "tool",
        "gen_ai.prompt.1.content": "Rain",
        "gen_ai.completion.0.content": "It rains.",
    }
    trace.span("openai.chat", flat, parent=root, at=(3, 4))
    result = settled(trace)
    assert (result.agent, result.session, result.content.answer) == ("plan", "s1", "It rains.")
    assert results(trace) == [("weather", "Rain")]


@given(st.lists(st.lists(st.sampled_from(["a", "b", '"]', "é,"]), min_size=1), min_size=1))
def test_a_prompt_reads_the_same_whether_or_not_it_extends_the_last(prompts):
    shared = Transcript()
    for texts in prompts:
        prompt = json.dumps([said("user", text) for text in texts])
        assert [message.text for message in shared.read_list(prompt, "user")] == texts


def test_results_under_other_ids_join_their_calls_by_position():
    trace = Trace()
    calls = [said("assistant", asks(f"fc_{name}", name)) for name in ("one", "two")]
    trace.chat(given=[*calls, said("tool", gets("a", "1")), said("tool", gets("b", "2"))])
    assert results(trace) == [("one", "1"), ("two", "2")]


def test_openllmetrys_langchain_tool_is_taken_out_of_its_callback():
    given = {"input_str": "{'key': 'k'}", "inputs": {"key": "k"}, "kwargs": {"tool_call_id": "c1"}}
    made = {
        "output": {"lc": 1, "kwargs": {"type": "tool", "tool_call_id": "c1", "content": "Rain"}}
    }
    trace = Trace()
    entity = {"input": json.dumps(given), "output": json.dumps(made), "name": "weather"}
    attributes = {f"traceloop.entity.{key}": value for key, value in entity.items()}
    trace.span("tool", attributes | {"traceloop.span.kind": "tool"})
    [entry] = settled(trace).content.evidence
    assert (entry.tool, entry.arguments, entry.result) == ("weather", '{"key": "k"}', "Rain")


def test_logfires_spans_for_the_openai_agents_sdk():
    trace, scope, template = Trace(), "logfire.openai_agents", "logfire.msg_template"
    root = trace.span("run", {template: "Agent run: {name!r}", "name": "helper"}, scope=scope)
    function = {template: "Function: {name}", "name": "weather", "input": "{}", "output": "Rain"}
    trace.span("function", function, parent=root, scope=scope)
    reply = {"role": "assistant", "content": [{"type": "output_text", "text": "It rains."}]}
    exchange = {
        template: "Responses API",
        "raw_input": json.dumps([{"role": "user", "content": "Weather?"}]),
        "response": json.dumps({"instructions": "Be brief.", "output": [reply]}),
    }
    trace.chat(more=exchange, parent=root, scope=scope)
    result = settled(trace)
    assert (result.agent, results(trace)) == ("helper", [("weather", "Rain")])
    content = result.content
    assert (content.instructions, content.question, content.answer) == (
        "Be brief.",
        "Weather?",
        "It rains.",
    )
