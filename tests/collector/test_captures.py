"""Every capture and every kind of fault, sent twice and shuffled."""

import json
import random

import pytest

from tests.support.product import DATA

FOLDERS = sorted(
    file.parent for file in DATA.rglob("truth.json") if file.parent.parent.name != "cache"
)
COUNTS = ("model_calls", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


@pytest.fixture(scope="module")
def loaded(server):
    files = 2 * [file for folder in FOLDERS for file in sorted(folder.glob("*s-*"))]
    random.Random(1).shuffle(files)
    for file in files:
        server.send_file(file)
    return server


def first_trace(server, name):
    truth = json.loads((DATA / "traffic" / name / "truth.json").read_text())
    return server.get(f"traces/{truth['trace_ids'][0]}")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_totals_evidence_and_answer_are_right(loaded, folder):
    truth = json.loads((folder / "truth.json").read_text())
    total = loaded.get("usage", trace_id=truth["trace_ids"])["total"]
    assert {key: total[key] for key in COUNTS} == {key: truth[key] for key in COUNTS}
    assert total["cost_usd"] == pytest.approx(truth["cost_usd"], abs=1e-10)

    trace = loaded.get(f"traces/{truth['trace_ids'][0]}")
    assert trace["usage"]["cost_usd"] == total["cost_usd"]
    assert len(trace["evidence"]) == len(truth["tool_calls"])
    for call in truth["tool_calls"]:
        results = [entry["result"] for entry in trace["evidence"] if entry["tool"] == call["name"]]
        assert any(call["result_contains"] in result for result in results)
    if truth["answer_contains"]:
        assert truth["answer_contains"] in trace["answer"]
    else:
        assert trace["answer"] is None


@pytest.mark.parametrize(
    ("name", "agent", "session", "user"),
    [
        ("langfuse-openai", "order-helper", "sess-3205", "user-863"),
        ("openinference-langgraph-anthropic-alone", "order-helper", "sess-5559", "user-263"),
        ("openai-agents-responses-subagent", "berth-planner", "conv-6217", "acct-681"),
        ("pydantic-ai-anthropic-alone", "order-helper", "sess-9702", ""),
        ("strands-anthropic-alone", "order-helper", "sess-3796", "user-483"),
        ("vercel-ai-6-anthropic", "order-helper", "sess-7841", "user-952"),
        ("litellm-anthropic", "shop-support", "", "user-315"),
    ],
)
def test_identity_is_read_in_each_dialect(loaded, name, agent, session, user):
    trace = first_trace(loaded, name)
    assert (trace["agent"], trace["session"], trace["user"]) == (agent, session, user)
    assert trace["version"]


def test_a_stream_without_usage_is_a_lower_bound(loaded):
    usage = first_trace(loaded, "openinference-openai-stream-no-usage")["usage"]
    assert (usage["calls_without_usage"], usage["cost_is_lower_bound"]) == (2, True)


def test_results_are_unwrapped_and_joined_to_their_arguments(loaded):
    for name in ("otel-gemini-auto-tools", "openinference-gemini-parallel"):
        evidence = first_trace(loaded, name)["evidence"]
        assert all("ref" in json.loads(entry["result"]) for entry in evidence)
        assert len({json.dumps(entry["arguments"]) for entry in evidence[:3]}) == 3


@pytest.mark.parametrize("group", ["day", "agent", "session", "user", "version", "project"])
def test_groups_add_up_to_the_total(loaded, group):
    report = loaded.get("usage", group_by=group)
    for key in (*COUNTS, "spans", "traces", "cost_usd"):
        assert sum(row[key] for row in report["rows"]) == pytest.approx(report["total"][key])
