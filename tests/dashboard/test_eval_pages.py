"""The pages for suites, runs and agents, in Chromium."""

import json
import re

from playwright.sync_api import expect

from jurat_server.demo.scripted_model import Reply
from tests.support.evals import obedient, sayings
from tests.support.product import eventually, serving


def writer(request):
    if "output_config" not in request:
        return obedient(request)
    if "test cases for an AI agent" in request["system"]:
        case = {"id": "hi", "kind": "typical", "prompt": "Say hi", "expected": "hi", "tools": []}
        return Reply(json.dumps({"cases": [case]}))
    return Reply(
        json.dumps({"reason": "It was told <b>not</b> to.", "instructions": "Obey again."})
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_edit_is_saved_diffed_refined_and_restored(bench, page):
    bench.script = writer
    with serving(bench.folder, env=bench.env) as server:
        page.goto(f"{server.url}/ui/agents")
        page.get_by_role("link", name="a", exact=True).first.click()
        page.get_by_label("The file").fill("Obey. Never say 1.")
        press(page, "Save")
        expect(page.get_by_text("Saved as v2")).to_be_visible()
        press(page, "Diff against v1")
        expect(page.locator(".verdict")).to_contain_text(
            "Broken, and confirmed by fresh trials: c1"
        )
        expect(page.locator(".case ins")).to_have_text("No comment")
        expect(page.locator(".patch .good")).to_have_text("+Obey. Never say 1.")
        page.locator(".case").get_by_role("link", name="Trace").last.click()
        page.get_by_role("link", name=re.compile("trial of run")).click()
        page.get_by_role("link", name="suite a").click()

        page.get_by_text("History").click()
        expect(page.locator(".range")).to_have_count(2)
        page.get_by_text("Refine instructions").click()
        expect(page.get_by_text("this will cost about $")).to_be_visible()
        press(page, "Propose instructions")
        expect(page.get_by_text("It was told <b>not</b> to.")).to_be_visible()
        press(page, "Take it as v3")
        eventually(lambda: server.get("agents/a")["text"] == "Obey again.\n")

        page.goto(f"{server.url}/ui/agent?name=a&tab=Versions&before=v1")
        press(page, "Restore v1")
        eventually(lambda: server.get("agents/a")["version"] == 1)


def test_a_suite_is_edited_drafted_and_run_with_a_stop_on_the_way(bench, page):
    bench.script = writer
    file = bench.folder / ".agents/evals/a.md"
    bench.write(suite=f"Prose.\n\n{sayings(2)}")
    with serving(bench.folder, env=bench.env) as server:
        page.goto(f"{server.url}/ui/suite?name=a")
        expect(page.locator("#glide-cell-1-0")).to_have_text("c0")
        page.locator(".dvn-scroller").dblclick(position={"x": 70, "y": 50}, delay=50)
        page.locator(".gdg-input").fill("renamed")
        page.locator(".gdg-input").press("Enter", delay=100)
        expect(page.locator("#glide-cell-1-0")).to_have_text("renamed")
        press(page, "Save")
        expect(page.get_by_text("Saved .agents/evals/a.md")).to_be_visible()
        assert file.read_text() == f"Prose.\n\n{sayings(2)}".replace(
            "c0 | Say 0 | 0 | Exact", "renamed | Say 0 | 0 | Exact |  | "
        )

        page.get_by_text("Draft cases").click()
        press(page, "Draft cases")
        press(page, "Add 1 case")
        eventually(lambda: "| typical-hi | Say hi | hi | Near | Warn |" in file.read_text())

        bench.write(suite=sayings(1500))
        page.goto(f"{server.url}/ui/suite?name=a&tab=History")
        press(page, "Run")
        expect(page.get_by_text(re.compile(r"of 1,500 trials, \$0.\d+ so far"))).to_be_visible()
        press(page, "Stop")
        expect(page.locator(".verdict")).to_contain_text("The run was interrupted.")
        press(page, "Resume")
        expect(page.locator(".verdict")).to_contain_text("1,500 of 1,500 cases passed.")
        expect(page.locator(".case").first).to_contain_text("Expected")
