"""The pages, in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from jurat.figures import dollars
from jurat_server.demo.script import SCENES
from tests.support.product import eventually, serving
from tests.support.spans import Trace, conversation

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(chromium):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    yield page
    assert not page.locator('[data-testid="stException"]').count()
    page.close()
    assert [url for url in asked if url.startswith("http") and "//127.0.0.1:" not in url] == []


@pytest.fixture(scope="module")
def demo(judge_model, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("demo"), "--judge", "local", command="demo") as server:
        yield server


def test_the_demo_runs_each_scene_for_real_and_says_that_the_model_is_scripted(demo):
    eventually(lambda: demo.get("status")["judge_backlog"] == 0)
    traces = demo.get("traces", project="demo")["items"]
    assert [trace["question"] for trace in reversed(traces)] == [
        scene["prompt"] for scene in SCENES
    ]
    assert [trace["status"] for trace in traces].count("ok") == len(SCENES) - 1
    assert {trace["verdict"] for trace in traces} == {"faithful", "unfaithful", "no_claims", None}
    assert "the model is scripted" in demo.log()


def test_from_the_list_to_a_claim_and_its_evidence(demo, page):
    page.goto(demo.url)
    expect(page.get_by_text("the model is scripted")).to_be_visible()
    page.get_by_label("Search").fill("A-117")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert "q=A-117" in page.url
    page.get_by_text("Why has my kettle not shipped?").click()
    supported, invented = page.locator(".claim").nth(0), page.locator(".claim").nth(1)
    expect(supported.locator(".chip")).to_have_text("supported")
    expect(supported.locator("mark")).to_contain_text("payment failed")
    expect(invented.locator(".chip")).to_have_text("unsupported")
    expect(page.get_by_text("of faithful answers and passes")).to_be_visible()
    expect(page.locator(".card", has_text="get_order").filter(has_text="Output")).to_contain_text(
        "kettle"
    )


def test_verdicts_are_marked_from_a_trace_and_from_the_review_queue(demo, page):
    eventually(lambda: demo.get("status")["judge_backlog"] == 0)
    trace_id = demo.get("traces", q="A-117")["items"][0]["trace_id"]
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
    expect(page.locator(f'a[href*="{second}"]')).to_be_visible()
    assert demo.get(f"traces/{first}")["label"] is not None


def test_from_a_cost_to_the_traces_behind_it(demo, page):
    page.goto(f"{demo.url}/ui/costs?group=agent")
    expect(page.locator(".figures")).to_contain_text(
        dollars(demo.get("usage")["total"]["cost_usd"])
    )
    page.get_by_role("link", name="on-call").click()
    expect(page.get_by_text("agent: on-call")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(2)


@pytest.mark.parametrize("name", ["anthropic-sdk-native-content", "pydantic-ai-anthropic-alone"])
def test_outside_traffic_shows_its_totals_answer_evidence_and_judgement(demo, page, name):
    truth = demo.send_folder(f"traffic/{name}")
    page.goto(f"{demo.url}/ui/trace?id={truth['trace_ids'][0]}")
    for key in ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"):
        expect(page.locator(".figures")).to_contain_text(f"{truth[key]:,}")
    expect(page.locator(".figures")).to_contain_text(dollars(truth["cost_usd"]))
    expect(page.locator(".claim")).to_contain_text(truth["answer_contains"])
    expect(page.locator(".claim")).to_contain_text(truth["tool_calls"][0]["result_contains"])


def test_a_traces_text_stays_text(server, page):
    text = "<img src=/pixel onerror=alert(1)> ![x](/pixel) $HOME/$USER **not bold** :red[x]"
    trace = conversation(text, text, text, resource={"jurat.project": text})
    server.send(trace)
    for address in (f"trace?id={trace.id}", f"?q={trace.id}"):
        page.goto(f"{server.url}/ui/{address}")
        expect(page.get_by_text(text, exact=True).first).to_be_visible()
        assert not page.locator('img[src*="pixel"], .katex').count()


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


def test_with_no_data_the_pages_say_how_to_send_some(tmp_path, page):
    with serving(tmp_path) as empty:
        for address in ("", "costs"):
            page.goto(f"{empty.url}/ui/{address}")
            expect(page.get_by_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={empty.url}")).to_be_visible()
