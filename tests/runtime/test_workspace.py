from dataclasses import replace
from decimal import Decimal

import pytest

from jurat.errors import UsageError
from jurat.usage import Tokens
from jurat_runtime.tools.files import FileTools
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace.agents import load_agent
from jurat_runtime.workspace.prices import load_prices
from tests.support.product import write
from tests.support.spans import NOON_NS

FILE = ".agents/agents/helper.md"
CLEAN = """---
model: claude-haiku-5-5
tools: [read_file, grep]
max_steps: 3
---
Be kind.
Be brief.
"""


def load(folder, text):
    agent = load_agent(write(folder, {FILE: text}), "helper")
    return agent, Toolbox(agent, folder, FileTools(folder, folder / ".jurat"))


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n---", "\n\n---  "),
        "# The helper\n\n" + CLEAN,
        CLEAN.replace("model:", "Model:").replace("max_steps", "Max-Steps"),
        CLEAN.replace("[read_file, grep]", "read_file, grep"),
        CLEAN.replace("model: ", "default_model: Anthropic/").replace(
            "max_steps: 3", 'max_turns: "3"'
        ),
        CLEAN.replace("max_steps", "effort:\nmax_steps"),
    ],
)
def test_an_agent_as_people_type_it_reads_like_a_clean_one(tmp_path, typed):
    assert replace(load(tmp_path, typed)[0], key_lines={}) == replace(
        load(tmp_path, CLEAN)[0], key_lines={}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nname: helper\nmodle: x\n---\nHi", ":3: unknown key `modle`: did you mean `model`?"),
        ("\n---\nmax_steps: 0\n---\nHi", ":3: `max_steps` is not valid"),
        ("---\ndescription: a: b\n---\nHi", ":2: invalid YAML"),
        ("---\nmodel: a\nModel: b\n---\nHi", ":3: `model` is given twice"),
        ("---\nmodel: x\nHi", ":1: the front matter is never closed"),
        ("---\n- a\n---\nHi", ":1: expected lines of the form"),
        ("---\nmodel: x\n---\n", "no instructions"),
        ("---\nmodel: openai/gpt-4o\n---\nHi", ":2: the loop runs Claude only"),
        (
            "---\n\ntools: [raed_file]\n---\nHi",
            ":3: unknown tool `raed_file`: did you mean `read_file`?",
        ),
        ("---\ntools: [nowhere:f]\n---\nHi", ":2: the tool `nowhere:f` cannot be loaded"),
        ("---\nentrypoint: app\n---\n", ":2: `entrypoint` is not valid: write it as module:object"),
    ],
)
def test_a_broken_agent_gets_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(UsageError) as refusal:
        load(tmp_path, text)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_an_agent_goes_by_its_name_key_and_a_broken_neighbour_does_not_matter(tmp_path):
    files = {".agents/agents/a.md": "---\nname: scout\n---\nLook.", ".agents/agents/b.md": "---\n["}
    write(tmp_path, files | {".agents/AGENTS.md": "We sell lamps."})
    assert load_agent(tmp_path, "Scout").system_prompt == "Look.\n\nWe sell lamps."


def test_what_is_not_acted_on_is_named_and_a_guardrail_stops_the_run(tmp_path):
    agent, toolbox = load(tmp_path, "---\nskills: [pdf]\ntools: [write_file, glob]\n---\nHi")
    assert (":2: `skills`" in agent.notes[0], "`write_file`" in toolbox.notes[0]) == (True, True)
    assert list(toolbox.tools) == ["glob"]
    with pytest.raises(UsageError, match="cannot be enforced"):
        load_agent(write(tmp_path, {".agents/guardrails/no-names.md": "No names."}), "helper")


@pytest.mark.parametrize("amount", ["0.1", "$0.10", '"0,1"', "1e-1"])
def test_own_prices_are_exact_decimals(tmp_path, amount):
    text = f"\ufeff# Ours\r\n- Model: Home-*\r\n  Input: {amount}\r\n\r\n  output: 0\r\n"
    prices = load_prices(write(tmp_path, {".agents/prices.yaml": text}))
    assert prices.cost("home-made", Tokens(3, 9), NOON_NS) == Decimal("0.0000003")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: x", ":1: expected a list"),
        ("- {model: a, input: 1, output: 1}\n- model: b\n  input: 1", ":2: `output` is missing"),
        ("- model: a\n  input: -1\n  output: 1", ":2: `input` is not valid"),
        ("- model: a\n  input: 1,250\n  output: 1", "1,250 is ambiguous"),
        ("- model: a\n  input: 1\n  output: 1\n  since: 01/02/2027", ":4: `since`"),
    ],
)
def test_a_broken_price_gets_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(UsageError) as refusal:
        load_prices(write(tmp_path, {".agents/prices.yaml": text}))
    assert message in str(refusal.value)
