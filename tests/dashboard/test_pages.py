"""The pages, in Chromium."""

import json
import re
import time
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from jurat.figures import dollars
from jurat_server.demo.script import SCENES
from tests.support.product import eventually, serving
from tests.support.spans import Trace, conversation, said


@pytest.fixture(scope="module")
def demo(judge_model, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("demo"), "--judge", "local", command="demo") as server:
        eventually(lambda: "v2 to v3" in server.log(), 300)
        eventually(lambda: server.get("status")["judge_backlog"] == 0, 300)
        yield server


def test_the_demo_runs_each_scene_for_real_and_says_that_the_model_is_scripted(demo):
    traces = demo.get("traces", project="demo", limit=len(SCENES))["items"]
    assert [trace["question"] for trace in reversed(traces)] == [s["prompt"] for s in SCENES]
    assert [trace["status"] for trace in traces].count("ok") == len(SCENES) - 1
    assert {trace["verdict"] for trace in traces} == {"faithful", "unfaithful", "no_claims", None}
    assert "the model is scripted" in demo.log()


def test_the_demo_finds_one_regression_with_its_cause_and_passes_a_harmless_edit(demo, page):
    page.goto(f"{demo.url}/ui/evals")
    expect(page.get_by_text("no regression detected")).to_have_count(1)
    page.get_by_role("link", name="regression", exact=True).first.click()
    expect(page.locator(".patch")).to_contain_text("from memory")
    case = page.locator(".case", has_text="return-window")
    expect(case.locator("del").first).to_have_text("30")
    expect(case.locator("ins").first).to_have_text("14")
    expect(case).to_contain_text("No tool was called.")
    page.goto(f"{demo.url}/ui/agent?name=support&tab=In+production")
    expect(page.locator(".verdict")).to_contain_text("Observational")


def test_from_a_cost_spike_to_its_trace_and_its_cache_cause(demo, page):
    page.goto(f"{demo.url}/ui/costs")
    expect(page.locator(".figures")).to_contain_text(
        dollars(demo.get("usage")["total"]["cost_usd"])
    )
    # By their styles, which are there before the page has been laid out.
    heights = """steps => steps.map(step => [...step.querySelectorAll(".bar")]
        .reduce((height, bar) => height + parseFloat(bar.style.height), 0))"""
    bars = page.locator(".plot > a")
    drawn = bars.evaluate_all(heights)
    bars.nth(drawn.index(max(drawn))).click()
    page.locator("a.preview").first.click()
    miss = page.locator(".miss").first
    expect(miss).to_contain_text("System prompt changed")
    expect(miss).to_contain_text("The time is")
    expect(miss.locator("mark").first).to_have_text(re.compile(r"^\d\d:\d\d:\d\d\.$"))
    expect(page.locator(".waterfall em")).to_have_count(4)
    miss.get_by_role("link", name="this call").click()
    expect(page.locator(".detail .miss")).to_be_visible()


def test_from_an_unfaithful_answer_to_its_evidence(demo, page):
    page.goto(demo.url)
    page.locator(".panel", has_text="Faithfulness").get_by_role("link").first.click()
    page.get_by_label("Search").fill("lamp")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_text("Can I send the lamp back").click()
    lit = page.locator(".evidence mark.chosen")
    expect(page.locator(".claim.bad.chosen")).to_have_text("Return postage is always free.")
    expect(lit.first).to_contain_text("free for faulty items")
    expect(page.get_by_text("of faithful answers and passes")).to_be_visible()
    page.locator(".claim.good").first.click()
    expect(lit.first).to_contain_text("within 30 days")
    expect(page).to_have_url(re.compile("claim=1"))
    page.reload()
    expect(lit.first).to_contain_text("within 30 days")


def test_a_session_reads_as_a_chat_and_leads_from_turn_to_turn(demo, page):
    page.goto(f"{demo.url}/ui/sessions?agent=support")
    page.get_by_role("link", name="chat-35").click()
    expect(page.locator(".turn")).to_have_count(3)
    expect(page.locator(".turn").nth(1)).to_contain_text(re.compile(r"unfaithful\$0\.00"))
    page.get_by_role("link", name="Trace", exact=True).first.click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".answer")).to_contain_text("You can return an item")


def test_from_a_failing_tool_to_the_span_which_the_url_keeps(demo, page):
    page.goto(f"{demo.url}/ui/tools")
    page.locator("tr", has_text="track_parcel").get_by_role("link", name="%").click()
    page.locator("a.preview").first.click()
    expect(page.locator(".span.failed.chosen")).to_contain_text("track_parcel")
    expect(page.locator(".span.above")).to_contain_text("support")
    expect(page.locator(".detail")).to_contain_text("the carrier did not answer")
    page.locator(".span.chosen").click()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".detail .history summary").first).to_have_text(
        "5 messages from earlier calls"
    )
    page.go_back()
    expect(page.locator(".span.chosen")).to_contain_text("track_parcel")
    page.go_forward()
    page.get_by_text("Attributes").click()
    expect(page.locator(".detail")).to_contain_text("gen_ai.usage.input_tokens")
    page.reload()
    expect(page.locator(".detail")).to_contain_text("gen_ai.usage.input_tokens")
    expect(page.locator(".span.chosen")).to_contain_text("claude")
    page.locator(".fold").click()
    expect(page.locator(".scrolling .span:visible")).to_have_count(1)


def test_a_trace_gets_a_note_and_becomes_a_case(demo, page):
    trace_id = demo.get("traces", q="kettle shipped")["items"][0]["trace_id"]
    page.goto(f"{demo.url}/ui/trace?id={trace_id}")
    page.get_by_role("button", name="Add to a suite").click()
    expect(page.get_by_text("Each trial will cost about $")).to_be_visible()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Added as why-has-my-kettle (Faithful)")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Add a note").click()
    page.get_by_label("Note", exact=True).fill("**Seen** twice")
    page.get_by_role("button", name="Save the note").click()
    expect(page.locator(".notice", has_text="**Seen** twice")).to_be_visible()
    assert [note["text"] for note in demo.get(f"traces/{trace_id}/notes")] == ["**Seen** twice"]


def test_verdicts_are_marked_from_a_trace_and_from_the_review_queue(demo, page):
    trace_id = demo.get("traces", q="kettle shipped")["items"][0]["trace_id"]
    page.goto(f"{demo.url}/ui/trace?id={trace_id}")
    page.get_by_role("button", name="Right: it is unfaithful").click()
    eventually(lambda: demo.get(f"traces/{trace_id}")["label"] is False)
    page.get_by_role("button", name="Judge with Claude").first.click()
    expect(page.get_by_text("set ANTHROPIC_API_KEY")).to_be_visible()

    page.goto(f"{demo.url}/ui/judge")
    expect(page.locator("tbody tr").nth(1)).to_contain_text("100% (21% to 100%, of 1)")
    first, second, *_ = demo.get("review-queue")["trace_ids"]
    page.get_by_role("button", name="faithful").last.click()
    expect(page.get_by_text("needs 49 more reviews")).to_be_visible()
    expect(page.locator(f'a[href*="{second}"]').first).to_be_visible()
    assert demo.get(f"traces/{first}")["label"] is not None


def test_from_a_cost_to_the_traces_behind_it(demo, page):
    page.goto(f"{demo.url}/ui/costs?group=agent")
    page.get_by_role("link", name="on-call").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert download.value.path().read_text("utf-8").count("\n") == 3


@pytest.mark.parametrize("name", ["anthropic-sdk-native-content", "pydantic-ai-anthropic-alone"])
def test_outside_traffic_shows_its_totals_answer_evidence_and_judgement(demo, page, name):
    truth = demo.send_folder(f"traffic/{name}")
    page.goto(f"{demo.url}/ui/trace?id={truth['trace_ids'][0]}")
    for key in ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"):
        expect(page.locator(".figures")).to_contain_text(f"{truth[key]:,}")
    expect(page.locator(".figures")).to_contain_text(dollars(truth["cost_usd"]))
    expect(page.locator(".claim").first).to_contain_text(truth["answer_contains"])
    expect(page.locator(".evidence").first).to_contain_text(
        truth["tool_calls"][0]["result_contains"]
    )


def test_a_traces_text_stays_text(server, page):
    text = "<img src=/pixel onerror=alert(1)> ![x](/pixel) $HOME/$USER **not bold** :red[x]"
    trace = conversation(text, text, text, resource={"jurat.project": text})
    labels = dict.fromkeys(["gen_ai.agent.version", "session.id", "user.id", text], text)
    trace.tool(text, text, parent=trace.agent(text, labels, at=(-5, 2000)), error=text)
    server.send(trace)
    everything = {"period": "All time", "agent": text}
    for address, query in [
        ("trace", {"id": trace.id}),
        ("trace", {"id": trace.id, "detail": "Attributes"}),
        ("trace", {"id": trace.id, "tab": "Steps"}),
        ("session", {"id": text}),
        ("agent", {"name": text}),
        ("agents", {}),
        ("costs", everything | {"group": "user"}),
        *((name, everything | {"user": text}) for name in ("", "traces", "sessions", "tools")),
    ]:
        page.goto(f"{server.url}/ui/{address}?{urlencode(query)}")
        expect(page.locator(".jurat", has_text=text).first).to_be_visible()
        expect(page.locator('[data-test-script-state="notRunning"]')).to_be_attached()
        assert not page.locator('img[src*="pixel"], .katex, [data-testid="stException"]').count()


def test_a_huge_trace_can_be_read_to_its_end(server, page):
    rows = json.dumps([{"row": number} for number in range(100_000)])
    trace = conversation("Which?", rows, "The last.")
    for number in range(1200):
        trace.chat(given=[said("user", f"step {number}")], at=(2000 + number, 2001 + number))
    server.send(trace)
    page.goto(f"{server.url}/ui/trace?id={trace.id}")
    page.locator(".span").last.click()
    expect(page.locator(".detail")).to_contain_text("step 1199")
    page.locator(".span", has_text="look_up").click()
    page.get_by_label("Characters").fill("1,500,001")
    page.keyboard.press("Enter")
    expect(page.locator(".detail")).to_contain_text('{"row": 99999}]')


def test_an_unknown_price_or_trace_is_explained(server, page):
    trace = Trace()
    trace.chat(model="home-made")
    server.send(trace)
    for trace_id, explanation in (
        (trace.id, "No price is known"),
        ("1" * 32, "There is no trace"),
        ("x", "32 hex"),
    ):
        page.goto(f"{server.url}/ui/trace?id={trace_id}")
        expect(page.get_by_text(explanation)).to_be_visible()
    page.goto(f"{server.url}/ui/traces?cursor=junk")
    expect(page.locator(".notice.bad")).to_contain_text("cursor")


def test_with_no_data_the_pages_say_how_to_send_some_and_notice_when_it_comes(tmp_path, page):
    with serving(tmp_path) as empty:
        for address in ("costs", "traces", "sessions", "tools", ""):
            page.goto(f"{empty.url}/ui/{address}?framework=Any+OpenTelemetry")
            expect(page.get_by_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={empty.url}")).to_be_visible()
        empty.send(conversation("First?", "r", "Yes.", start_ns=time.time_ns()))
        expect(page.get_by_text("The first span has arrived.")).to_be_visible()
        expect(page.locator(".panel").first).to_contain_text("Runs1")
        page.get_by_role("link", name="Traces", exact=True).click()
        expect(page.locator("tbody tr")).to_have_count(1)
        empty.send(conversation("Second?", "r", "Yes.", start_ns=time.time_ns()))
        expect(page.locator("tbody tr")).to_have_count(2)
