"""The manual's examples work."""

import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

from jurat.usage import Tokens
from jurat_evals.suites.suite import parse_suite
from jurat_runtime.tools.files import FileTools
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace.agents import load_agent, parse_agent
from jurat_runtime.workspace.prices import load_prices
from tests.support.product import eventually, jurat, write
from tests.support.spans import NOON_NS

DOCS = Path(__file__).parent.parent / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_tracing_examples_send_traces(server, monkeypatch):
    monkeypatch.setenv("JURAT_ENDPOINT", server.url)
    monkeypatch.setenv("JURAT_PROJECT", "manual")
    code = "".join(examples("sending-traces.md", "python"))
    subprocess.run([sys.executable, "-c", code], check=True)
    eventually(lambda: server.get("usage", project="manual")["total"]["spans"] == 4)
    traces = server.get("traces", project="manual")["items"]
    assert [trace["answer"] for trace in traces] == ["Good morning.", "It is packed."]
    assert traces[0]["usage"]["cost_usd"] == 0.0000525


def test_the_agent_and_price_files_load(tmp_path):
    files = {
        ".agents/agents/support.md": examples("agents.md", "markdown")[0],
        ".agents/prices.yaml": examples("costs.md", "yaml")[0],
        "shop_tools.py": examples("agents.md", "python")[0],
    }
    agent = load_agent(write(tmp_path, files), "support")
    assert list(Toolbox(agent, tmp_path, FileTools(tmp_path, tmp_path / "data")).tools) == [
        "read_file",
        "grep",
        "get_order",
    ]
    cost = load_prices(tmp_path).cost("acme-large-2", Tokens(10**6, 0), NOON_NS, provider="acme")
    assert cost == Decimal("1.25")


def test_the_suite_and_the_outside_agents_load(tmp_path):
    suite, in_python, over_http = examples("evals.md", "markdown")
    cases = parse_suite(suite, Path("s.md")).cases
    assert [case.type for case in cases] == ["contains", "near", "faithful"]
    assert parse_agent(in_python, Path("a.md"), tmp_path).entrypoint == "shop_agent:agent"
    assert parse_agent(over_http, Path("a.md"), tmp_path).headers


def test_the_judges_examples_are_judged(judge_model, tmp_path, capsys):
    exec(examples("judge.md", "python")[0])
    assert capsys.readouterr().out.startswith("faithful (Quote(evidence=0")
    write(tmp_path, {"rows.jsonl": examples("judge.md", "json")[0]})
    assert jurat("judge", tmp_path / "rows.jsonl").stdout.startswith("a1: faithful")


def test_links_lead_to_files_and_headings():
    for page in (*DOCS.parent.glob("*.md"), *DOCS.glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = (page.parent / path if path else page).read_text("utf-8", "replace")
            headings = re.findall(r"^#+ (.*)", target.lower(), re.MULTILINE)
            assert not anchor or anchor in [h.replace(" ", "-") for h in headings], (page, anchor)
