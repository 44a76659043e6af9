"""`jurat diff`, its reports, and `jurat compare`."""

import json
from xml.etree import ElementTree

from markdown_it import MarkdownIt

from jurat_server.demo.scripted_model import Reply
from tests.support.evals import Bench, commit, obedient, outcomes, sayings, table
from tests.support.product import serving, write
from tests.support.spans import Trace

HOSTILE = "<script>x</script>\n\n![i](http://h/i.png) @all \x1b[2J ]]>"


def test_a_broken_case_fails_the_gate_in_every_report_and_a_harmless_edit_does_not(bench):
    def script(request):
        reply = obedient(request)
        return Reply(HOSTILE) if reply.text == "No comment" else reply

    bench.script = script
    bench.write(suite=sayings(30))
    commit(bench.folder)
    bench.write("Obey. Please.")
    assert bench.jurat("diff", "a", "--base", "HEAD").stdout.startswith("No regression detected.")
    order = ["Please" in request["system"][0]["text"] for request in bench.model.requests]
    assert (len(order), 20 < sum(order[:60]) < 40) == (180, True)

    bench.write("Obey. Never say 7.")
    files = {kind: bench.folder / f"out/report.{kind}" for kind in ("json", "md", "html", "xml")}
    options = [part for file in files.values() for part in ("--report", file)]
    shown = bench.jurat("diff", "a", "--base", "1", *options, code=1).stdout
    assert "Broken, and confirmed by fresh trials: c7." in shown
    assert ("[-7-]" in shown, "+Obey. Never say 7." in shown, "\x1b" in shown) == (
        True,
        True,
        False,
    )
    found = json.loads(files["json"].read_text())
    assert (found["outcome"], outcomes(found)["c7"]) == ("regression", "worse")
    assert found["cases"][7]["candidate"]["trials"] == 3 + 8
    run = found["runs"][0]
    figures = {metric["name"]: metric for metric in run["metrics"]}
    assert figures.pop("faithfulness")["change"] is None
    assert all(metric["change"]["low"] <= metric["change"]["high"] for metric in figures.values())
    assert 0.05 < run["smallest_visible_drop"] < 0.12
    for page in (files["html"].read_text(), MarkdownIt().render(files["md"].read_text())):
        assert ("<script" in page, "<img" in page, "ui/trace?id=e7a1" in page) == (
            False,
            False,
            True,
        )
    failed = ElementTree.parse(files["xml"]).findall(".//testcase[failure]")
    assert [test.get("name") for test in failed] == ["c7", "(the whole suite)"]


def test_a_git_base_runs_its_own_code_with_the_working_copys_ignored_files(bench):
    tool = (
        "import pathlib, helper\n"
        "def look():\n"
        "    return helper.WORD + pathlib.Path(__file__).with_name('local.txt').read_text()\n"
    )
    suite = table("a | Use look | old! | Exact")
    bench.write("---\ntools: tools:look\n---\nObey.", suite, tools=tool, helper="WORD = 'old'")
    write(bench.folder, {".gitignore": "local.txt\n", "local.txt": "!"})
    commit(bench.folder)
    bench.write(helper="WORD = 'new'")
    for base in ("HEAD", "v1"):
        found = bench.json("diff", "a", "--base", base, "--no-faithfulness", code=1)
        case = found["cases"][0]
        assert (case["base"]["answer"], case["candidate"]["answer"]) == ("old!", "new!")
        assert list(found["runs"][0]["changes"]) == ["helper.py"]
    assert "neither a git ref" in bench.jurat("diff", "a", "--base", "--help-me", code=2).stderr


def test_frozen_evidence_is_the_same_on_both_sides_and_other_calls_are_reported(bench):
    def script(request):
        if len(request["messages"]) == 1:
            extra = [("dice", {"sides": 9})] * ("twice" in request["system"][0]["text"])
            return Reply(calls=[("dice", {"sides": 10**9}), *extra])
        return obedient(request)

    bench.script = script
    dice = "import random\ndef dice(sides: int):\n    return random.randrange(sides)\n"
    bench.write("---\ntools: t:dice\n---\nRoll.", table("a | Use dice | | | | dice"), t=dice)
    bench.jurat("versions", "a")
    bench.write("---\ntools: t:dice\n---\nRoll twice.")
    run = bench.json("diff", "a", "--base", "1", "--frozen", "--no-faithfulness")["runs"][0]
    seen = [
        r["messages"][2]["content"][0]["content"] for r in bench.model.requests if r["messages"][1:]
    ]
    assert (len(seen), len(set(seen))) == (10, 1)
    call = {"side": "candidate", "tool": "dice", "arguments": '{"sides": 9}', "times": 5}
    assert run["unrecorded_calls"] == [call]


def test_two_versions_of_any_senders_traffic_are_compared_as_an_observation(bench):
    traces = []
    for number in range(60):
        version = "1.0" if number % 2 else "2.0"
        trace = Trace(resource={"service.name": "outside", "service.version": version})
        trace.chat(((1000 + 10 * number) * (1 if number % 2 else 3), 10))
        traces.append(trace)
    with serving(bench.folder) as server:
        server.send(*traces)
        found = bench.json("compare", "outside", "1.0", "2.0")
        usage = server.get("usage", version="2.0")["total"]
        assert "Observational." in bench.jurat("compare", "outside", "1.0", "2.0").stdout
        assert (
            "Versions with some: 1.0, 2.0"
            in bench.jurat("compare", "outside", "1", "2", code=2).stderr
        )
    figures = {metric["name"]: metric for metric in found["metrics"]}
    assert (found["outcome"], found["base_traces"]) == ("observational", 30)
    assert abs(figures["cost_usd"]["candidate"]["value"] - usage["cost_usd"] / 30) < 1e-12
    assert {name: m["direction"] for name, m in figures.items() if m["direction"]} == {
        "cost_usd": "worse"
    }


def test_a_base_has_its_own_code_outside_the_workspace_and_its_own_submodules(tmp_path):
    app = (
        "import core, pathlib\n"
        "def answer(prompt):\n"
        "    return core.WORD + pathlib.Path('../kb/fact.txt').read_text()\n"
    )
    write(tmp_path, {"lib/core.py": "WORD = 'old '", "kb/fact.txt": "fact"})
    with Bench(tmp_path / "workspace").serving() as bench:
        suite = table("a | ? | old fact | Exact")
        bench.write("---\nentrypoint: app:answer\n---\n", suite, app=app)
        commit(tmp_path / "kb")
        commit(tmp_path)
        write(tmp_path, {"lib/core.py": "WORD = 'new '", "kb/fact.txt": "rumour"})
        found = bench.json("diff", "a", "--base", "HEAD", code=1, PYTHONPATH=str(tmp_path / "lib"))
    case = found["cases"][0]
    assert (case["base"]["answer"], case["candidate"]["answer"]) == ("old fact", "new rumour")
