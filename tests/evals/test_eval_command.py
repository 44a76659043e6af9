"""`jurat eval`, through the real SDK, collector and state database."""

import json
import os
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from jurat_evals.running.confinement import refusal
from jurat_server.demo.request_rules import RequestError
from jurat_server.demo.scripted_model import Reply
from tests.support.evals import obedient, outcomes, prompt_of, sayings, table
from tests.support.product import JURAT, eventually, serving

TOOLS = """
import pathlib
def stock():
    print("noise on standard output")
    return "There are 41 kettles."
def scribble():
    pathlib.Path(__file__).with_name("scribble.txt").write_text("x")
    return "written"
"""


def test_each_kind_of_case_and_scope_with_trials_kept_out_of_production(bench):
    suite = table(
        "exact | Say yes | yes | Exact",
        "contains | Use stock | 41 | Contains | | stock, !scribble",
        "tools | Use stock | | | Warn | !tools:stock",
        "unused | Say no | no | Exact | Info | stock",
        "confined | Use scribble | cannot change scribble.txt | Contains",
    )
    bench.write("---\ntools: tools:stock, tools:scribble\n---\nObey.", suite, tools=TOOLS)
    with serving(bench.folder) as server:
        found = bench.json("eval", "a")
        passed = dict.fromkeys(["exact", "contains", "confined"], "passed")
        assert outcomes(found) == passed | {"tools": "failed", "unused": "failed"}
        assert (found["outcome"], (bench.folder / "scribble.txt").exists()) == ("passed", False)
        run = found["runs"][0]
        assert run["reason"] == "3 of 5 cases passed, with 1 warning."
        usage = server.get("usage", eval_run=run["id"])["total"]
        assert (usage["traces"], usage["cost_usd"]) == (5, run["cost_usd"])
        assert usage["output_tokens"] == sum(bill["output_tokens"] for bill in bench.model.billed)
        assert server.get("usage")["total"]["traces"] == server.get("status")["judge_backlog"] == 0
        assert server.get("traces")["items"] == server.get("sessions")["items"] == []
        trace = server.get(f"traces/{found['cases'][1]['candidate']['trace_id']}")
        assert (trace["version"], trace["evidence"][0]["result"]) == ("1", "There are 41 kettles.")
        shown = bench.jurat("eval", "a", "--trust-tools", "--case", "confined", code=1).stdout
    assert "The answer does not contain" in shown
    assert (bench.folder / "scribble.txt").exists()


def test_what_a_trial_may_not_do(tmp_path):
    inside, outside = str(tmp_path / "w/file"), str(tmp_path / "file")
    refused = {
        ("subprocess.Popen", "ls"): True,
        ("os.system", "ls"): True,
        ("open", inside, "a", os.O_APPEND): True,
        ("open", inside, "r", os.O_RDONLY): False,
        ("open", outside, "w", os.O_WRONLY): False,
        ("open", 3, "w", os.O_WRONLY): False,
        ("os.rename", outside, inside): True,
        ("os.remove", inside.encode()): True,
    }
    assert {e: bool(refusal(e[0], e[1:], [tmp_path / "w"])) for e in refused} == refused


def test_claude_scores_near_cases_afresh_and_a_single_slip_fails_nothing(bench):
    asked = Counter()

    def script(request):
        if "output_config" not in request:
            return obedient(request)
        case = "wrong" if "Say wrong" in prompt_of(request) else "right"
        asked[case] += 1
        score = 0.9 if case == "right" and asked[case] > 1 else 0.2
        return Reply(json.dumps({"reason": f"It is {case}.", "score": score}))

    bench.script = script
    bench.write(suite=table("right | Say right | correct", "wrong | Say wrong | correct"))
    found = bench.json("eval", "a", code=1)
    assert (outcomes(found), asked) == (
        {"right": "flaky", "wrong": "failed"},
        {"right": 5, "wrong": 5},
    )
    assert found["cases"][1]["candidate"]["reason"] == "It is wrong."
    run = found["runs"][0]
    billed = sum(2 * b["input_tokens"] + 10 * b["output_tokens"] for b in bench.model.billed) / 1e6
    assert 0 < run["judge_cost_usd"] < run["cost_usd"] == pytest.approx(billed)


def test_a_step_limit_is_a_failure_and_an_outage_is_no_result(bench):
    bench.write("---\ntools: list_files\nmax_steps: 2\n---\nObey.")
    bench.script = lambda request: Reply(calls=[("list_files", {})])
    assert (
        "no answer after 2 steps"
        in bench.json("eval", "a", code=1)["cases"][0]["candidate"]["reason"]
    )

    def down(request):
        raise RequestError("Overloaded", 529, "overloaded_error")

    bench.write(suite=sayings(300))
    bench.script, before = down, len(bench.model.requests)
    found = bench.json("eval", "a", code=3)
    assert (found["outcome"], set(outcomes(found).values())) == (
        "could_not_measure",
        {"unmeasured"},
    )
    assert len(bench.model.requests) - before < 60
    bench.script = obedient
    assert bench.json("eval", "a", "--resume")["runs"][0]["id"] == found["runs"][0]["id"]
    assert (
        "check ANTHROPIC_API_KEY" in bench.jurat("eval", "a", code=2, ANTHROPIC_API_KEY="x").stdout
    )


def test_a_rate_limit_slows_the_run_and_fails_nothing(bench):
    def limited(request):
        if 20 < len(bench.model.requests) < 60:
            raise RequestError("Slow down", 429, "rate_limit_error")
        return obedient(request)

    bench.script = limited
    bench.write(suite=sayings(40))
    found = bench.json("eval", "a", "--concurrency", "64")
    assert set(outcomes(found).values()) == {"passed"}
    assert found["runs"][0]["progress"]["concurrency"] < 20


def test_the_cap_is_not_passed_and_a_resumed_run_pays_for_nothing_twice(bench):
    bench.write("Obey. " * 200, sayings(40))
    run = bench.json("eval", "a", "--max-cost", "0.01", code=3)["runs"][0]
    assert 0.009 < run["cost_usd"] <= 0.01
    assert "raise --max-cost" in run["reason"]
    assert bench.json("eval", "a", "--resume")["runs"][0]["cost_usd"] > 0.02
    assert len(bench.model.requests) == 40
    bench.write("Changed.")
    assert "no earlier run" in bench.jurat("eval", "a", "--resume", code=2).stderr


def test_several_agents_share_one_cap_and_resume_only_their_own_command(bench):
    bench.write(suite=f"---\nagents: a, b\n---\n{sayings(4)}")
    second = bench.folder / ".agents/agents/b.md"
    second.write_text("---\ntools: gone:tool\n---\nObey.")
    bench.jurat("eval", "a", code=2)
    assert not bench.model.requests
    second.write_text("Obey.")
    whole = sum(run["cost_usd"] for run in bench.json("eval", "a")["runs"])
    (stopped,) = bench.json("eval", "a", "--max-cost", whole / 3, code=3)["runs"]
    runs = bench.json("eval", "a", "--resume", "--max-cost", whole * 0.7, code=3)["runs"]
    assert (runs[0]["id"], runs[0]["outcome"], runs[1]["status"]) == (
        stopped["id"],
        "passed",
        "stopped",
    )
    assert sum(run["cost_usd"] for run in runs) <= whole * 0.7


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_keeps_its_results_and_resumes(bench, stop, code):
    bench.script = lambda request: time.sleep(0.05) or obedient(request)
    bench.write(suite=sayings(60))
    command = [JURAT, "eval", "a", "--json", "--concurrency", "2", "--workspace", bench.folder]
    process = subprocess.Popen(
        command,
        env=os.environ | bench.env,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: len(bench.model.requests) > 40)
    process.send_signal(stop)
    printed = process.communicate(timeout=60)[0]
    assert process.returncode == code
    assert stop == signal.SIGKILL or json.loads(printed)["runs"][0]["status"] == "interrupted"
    found = bench.json("eval", "a", "--resume")
    assert list(outcomes(found).values()) == ["passed"] * 60
    assert len(bench.model.requests) < 80


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["b"], "no suite named `b`"),
        ({"suite": table()}, ["a"], "a.md:1: the suite has no cases"),
        ({"agent": "---\ntools: gone:tool\n---\nObey."}, ["a"], "a.md:2: the tool `gone:tool`"),
        ({"agent": "---\nentrypoint: gone:agent\n---\n"}, ["a"], "a.md:2: `gone:agent` cannot"),
        ({}, ["a", "--max-cost", "nan"], "--max-cost must be"),
        ({}, ["a", "--report", Path("out.pdf")], "must end in"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_spent(bench, files, arguments, message):
    bench.write(**files)
    assert message in bench.jurat("eval", *arguments, code=2).stderr
    assert not bench.model.requests
