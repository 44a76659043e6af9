"""Judging in the background and on request, and people's labels."""

import re

from jurat_server.demo.request_rules import RequestError
from tests.support.product import eventually, jurat, serving
from tests.support.rulings import in_turn, reply, ruling, scripted
from tests.support.spans import conversation

ORDER = '{"order": "A-117", "status": "blocked", "reason": "payment failed"}'
BLOCKED = "Order A-117 is blocked."


def verdict(server, trace):
    return (server.get(f"traces/{trace.id}")["judgement"] or {}).get("verdict")


def label(server, trace_id, faithful, drawn=False, **parameters):
    body = {"faithful": faithful, "drawn": drawn}
    return server.http.put(f"/api/v1/traces/{trace_id}/label", json=body, params=parameters)


def test_traces_are_judged_again_when_evidence_comes_late_and_on_request(judge_model, tmp_path):
    trace = conversation("Why?", "Nothing found.", BLOCKED)
    with (
        scripted(in_turn(reply(ruling("unsure")))) as model,
        serving(tmp_path, "--judge", "local", env=model.env) as server,
    ):
        server.send(trace)
        assert eventually(lambda: verdict(server, trace)) == "unfaithful"
        seen = server.get(f"traces/{trace.id}")["fingerprint"]
        assert label(server, trace.id, False, seen=seen).status_code == 204
        trace.tool("get_order", ORDER, parent=trace.scoped[0][1], at=(401, 405))
        server.send(trace)
        assert eventually(lambda: verdict(server, trace)) == "faithful"
        assert server.get(f"traces/{trace.id}")["label"] is None
        assert label(server, trace.id, False, seen=seen).status_code == 409
        [listed] = server.get("traces", verdict="faithful")["items"]
        assert (listed["trace_id"], server.get("status")["judge_backlog"]) == (trace.id, 0)
        assert not model.requests

        again = server.http.post(f"/api/v1/traces/{trace.id}/judgement?backend=claude").json()
        assert again["judge"].startswith("claude/")
        assert verdict(server, trace) == "uncertain"
        assert server.get("status")["judge_spent_today_usd"] == again["cost_usd"] > 0
        assert "supported" in jurat("judge", "--trace", trace.id, "--workspace", tmp_path).stdout
        assert verdict(server, trace) == "faithful"


def test_a_sample_is_judged_newest_first_and_a_restart_takes_up_the_rest(tmp_path):
    traces = [conversation("Why?", ORDER, f"Order {n} is blocked.") for n in range(60)]
    with serving(tmp_path) as server:
        server.send(*traces)
        newest_first = [item["answer"] for item in server.get("traces", limit=60)["items"]]
        assert server.get("status")["judge_backlog"] == 60
    with scripted(in_turn(reply(ruling("supported", "blocked")))) as model:
        for sample, least, most in (("0.5", 10, 50), ("1", 60, 60)):
            options = ("--judge", "claude", "--judge-sample", sample)
            with serving(tmp_path, *options, env=model.env) as server:
                eventually(lambda: server.get("status")["judge_backlog"] == 0)
                assert least <= server.get("faithfulness")["verdicts"]["faithful"] <= most
                if sample == "0.5":
                    sent = [request["messages"][0]["content"] for request in model.requests]
    assert len(model.requests) == 60
    places = [newest_first.index(re.search(r"Order \d+ is blocked\.", text)[0]) for text in sent]
    assert sum(places[: len(places) // 2]) < sum(places[len(places) // 2 :])


def test_an_outage_is_unscored_stays_in_the_backlog_and_spoils_no_verdict(tmp_path):
    judged, failed = (conversation("Why?", ORDER, answer) for answer in (BLOCKED, "It is stuck."))
    script = in_turn(reply(ruling("supported", "blocked")), RequestError("Down", 500, "api_error"))
    with scripted(script) as model, serving(tmp_path, "--judge", "claude", env=model.env) as server:
        server.send(judged)
        assert eventually(lambda: verdict(server, judged)) == "faithful"
        server.send(failed)
        assert eventually(lambda: verdict(server, failed)) == "unscored"
        assert "will resume" in eventually(lambda: server.get("status")["judge_problem"])
        assert server.get("status")["judge_backlog"] == 1
        options = ("--backend", "claude", "--claude-model", "claude-haiku-5-5")
        done = jurat(
            "judge", "--trace", judged.id, *options, "--workspace", tmp_path, env=model.env
        )
        assert (done.returncode, verdict(server, judged)) == (3, "faithful")


def test_only_drawn_labels_correct_the_rate(server):
    wanted = {"project": "reviewed"}
    resource = {"jurat.project": "reviewed"}
    traces = [conversation("Why?", ORDER, BLOCKED, resource=resource) for _ in range(60)]
    server.send(*traces)
    for number, trace in enumerate(traces):
        said = {"verdict": "faithful" if number % 2 else "unfaithful", "judge": "harsh"}
        assert server.http.put(f"/api/v1/traces/{trace.id}/judgement", json=said).is_success
        label(server, trace.id, True)
    report = server.get("faithfulness", **wanted)
    assert (report["judged"]["value"], report["corrected"]) == (0.5, None)
    assert report["judges"][0]["all"]["specificity"]["value"] == 0.5

    drawn = []
    while queue := server.get("review-queue", **wanted)["trace_ids"]:
        drawn += queue
        for trace_id in queue:
            label(server, trace_id, True, drawn=True)
    assert sorted(drawn) == sorted(trace.id for trace in traces) != drawn
    label(server, drawn[0], False)
    report = server.get("faithfulness", **wanted)
    assert (round(report["corrected"]["value"] * 60), report["drawn_labels"]) == (59, 60)
    label(server, drawn[0], None)
    assert server.get("review-queue", **wanted)["trace_ids"] == drawn[:1]
    assert label(server, "1" * 32, True).status_code == 404


def test_with_no_model_spans_are_still_taken_and_one_line_says_why(tmp_path):
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "JURAT_JUDGE_MODEL": "",
    }
    trace = conversation("Why?", ORDER, BLOCKED)
    with serving(tmp_path, "--judge", "local", env=offline) as server:
        assert server.send(trace)["spans"] == 4
        problem = eventually(lambda: server.get("status")["judge_problem"])
        assert "--judge off" in problem
        assert server.log().count(problem) == 1
        assert verdict(server, trace) is None
