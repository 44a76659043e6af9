"""Versions, and the commands and routes that write cases and instructions."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from jurat.errors import UsageError
from jurat_runtime.workspace.snapshot import Snapshot
from jurat_server import agent_files
from jurat_server.data_directory import DataDirectory
from jurat_server.demo.scripted_model import Reply
from jurat_server.settings import Places
from jurat_server.state.state import State
from jurat_server.state.tables import metadata
from tests.support.evals import obedient, sayings
from tests.support.product import eventually, serving, write

AGENT = "---\ntools: shop.tools:look\nskills: [tone]\n---\nObey.\n"


def test_all_that_shapes_an_agent_makes_a_version_and_nothing_else_does(tmp_path):
    versions = State(DataDirectory(tmp_path / ".jurat")).versions
    first = {
        ".agents/agents/a.md": AGENT,
        "shop/tools.py": "from . import rules",
        "shop/rules.py": "",
    }
    edits = [
        (first, "1"),
        ({".agents/agents/a.md": "\ufeff" + AGENT.replace("\n", "\r\n") + "\r\n"}, "1"),
        ({"shop/other.py": "x", ".agents/skills/unused/SKILL.md": "x"}, "1"),
        ({"shop/rules.py": "LIMIT = 3"}, "2"),
        ({".agents/AGENTS.md": "Context."}, "3"),
        ({".agents/skills/tone/SKILL.md": "Be kind."}, "4"),
        ({".agents/skills/tone/scripts/x.py": "pass"}, "5"),
    ]
    for files, number in edits:
        assert agent_files.current(write(tmp_path, files), "a", versions).version == number
    write(tmp_path, {".agents/agents/a.md": "---\nbroken"})
    for number in (4, 2, 5):
        _, copies = agent_files.restore(Places.of(tmp_path), "a", number, versions)
        assert agent_files.current(tmp_path, "a", versions).version == str(number)
        assert number != 4 or (copies / ".agents/agents/a.md").read_text() == "---\nbroken"


def test_versions_stored_at_once_get_one_number_each(tmp_path):
    def keep(number):
        content = Snapshot("a", "m", "a.md", {"a.md": str(number % 10)})
        return number % 10, State(DataDirectory(tmp_path)).versions.keep(content)

    with ThreadPoolExecutor(8) as pool:
        numbered = set(pool.map(keep, range(40)))
    assert sorted(number for _, number in numbered) == list(range(1, 11))


def test_the_migrations_make_the_tables_and_a_newer_format_is_refused(tmp_path):
    with State(DataDirectory(tmp_path)).engine.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UsageError, match="format 9999"):
        State(DataDirectory(tmp_path))


def test_a_stored_version_cannot_write_outside_the_workspace(tmp_path):
    with pytest.raises(UsageError, match="outside the workspace"):
        Snapshot("a", "m", "a.md", {"../x": ""}).write_to(tmp_path / "w")


def writer(request):
    if "output_config" not in request:
        return obedient(request)
    if "test cases for an AI agent" in request["system"]:
        case = {"id": "Say Hi!", "kind": "Edge", "prompt": "Say hi", "expected": "", "tools": ["x"]}
        return Reply(json.dumps({"cases": [case, case | {"expected": "hi"}]}))
    return Reply(json.dumps({"reason": "It was told not to.", "instructions": "Obey."}))


def test_from_a_trace_to_a_case_to_refined_instructions(bench):
    bench.script = writer
    bench.write("---\n# kept\nmax_steps: 3\n---\nObey. Never say 1.")
    trace_id = bench.json("run", "a", "Say left|right")["trace_id"]
    (case,) = bench.json("add-case", "new", trace_id)["cases"]
    assert (case["prompt"], case["expected"], case["type"]) == (
        "Say left|right",
        "left|right",
        "near",
    )
    assert bench.json("eval", "new")["outcome"] == "passed"

    asked = len(bench.model.requests)
    assert "will cost about $" in bench.jurat("draft", "new", code=2).stderr
    assert "run `jurat eval a` first" in bench.jurat("refine", "a", "--yes", code=2).stderr
    assert len(bench.model.requests) == asked
    drafted = bench.json("draft", "new", "--yes")["cases"]
    assert [(c["id"], c["type"], c["scope"], c["tools"]) for c in drafted] == [
        ("edge-say-hi", "faithful", "warn", []),
        ("edge-say-hi-2", "near", "warn", []),
    ]

    bench.jurat("eval", "a", code=1)
    assert "jurat diff a --base 1 --candidate 2" in bench.jurat("refine", "a", "--yes").stdout
    assert "No comment" in bench.model.requests[-1]["messages"][0]["content"]
    assert (
        bench.json("diff", "a", "--base", "1", "--candidate", "2")["cases"][1]["outcome"]
        == "better"
    )
    assert bench.json("versions", "a")["current"] == 1
    assert (
        "-Obey. Never say 1." in bench.jurat("versions", "a", "--compare", "1", "--to", "2").stdout
    )
    bench.jurat("versions", "a", "--restore", "v2")
    assert (
        bench.folder / ".agents/agents/a.md"
    ).read_text() == "---\n# kept\nmax_steps: 3\n---\nObey.\n"


def test_the_api_edits_runs_stops_and_resumes(bench):
    with serving(bench.folder, env=bench.env) as server:

        def call(method, path, status, **body):
            response = server.http.request(method, f"/api/v1/{path}", json=body)
            assert response.status_code == status, response.text
            return response.json()

        seen = server.get("agents/a")["digest"]
        assert (
            "a.md:2"
            in call("PUT", "agents/a", 400, text="---\nmodl: x\n---\n.", seen=seen)["detail"]
        )
        assert call("PUT", "agents/a", 200, text="Obey, please.", seen=seen)["version"] == 2
        call("PUT", "agents/a", 409, text="Lost?", seen=seen)
        call("PUT", "suites/a", 200, text=sayings(2000), seen=server.get("suites/a")["digest"])
        call("POST", "suites", 400, name="../x", agent="a")
        assert "neither a git ref" in call("POST", "eval-runs", 400, suite="a", base="x")["detail"]

        path = f"eval-runs/{call('POST', 'eval-runs', 202, suite='a')['id']}"
        eventually(lambda: server.get(f"{path}/progress")["progress"]["spent_usd"])
        call("POST", f"{path}/resume", 400)
        call("POST", f"{path}/stop", 202)
        eventually(lambda: server.get(f"{path}/progress")["status"] == "interrupted")
        kept = server.get(path)["progress"]["done"]
        assert call("POST", f"{path}/resume", 202)["status"] == "running"
        eventually(lambda: server.get(f"{path}/progress")["progress"]["done"] > kept > 0)
        assert bench.model.requests[-1]["system"][0]["text"] == "Obey, please."
    assert (
        State(DataDirectory(bench.folder / ".jurat")).eval_runs.newest()[0].status == "interrupted"
    )
