from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jurat.errors import UsageError
from jurat_evals.running.scoring import contains
from jurat_evals.suites.adding import add_cases
from jurat_evals.suites.cases import Case
from jurat_evals.suites.suite import load_suite, parse_suite

CASES = [
    Case("a", "Left, or right?", "1.50", "exact"),
    Case("b", "One|two\nthree", "é", "near", 0.7, "warn", ("look", "!write")),
]
CLEAN = {
    "md": "| ID | Prompt | Expected | Type | Threshold | Scope | Tools |\n"
    "|---|---|---|---|---|---|---|\n"
    "| a | Left, or right? | 1.50 | Exact | | | |\n"
    "| b | One\\|two<br>three | é | Near | 0.7 | Warn | look, !write |\n",
    "csv": "ID,Prompt,Expected,Type,Threshold,Scope,Tools\n"
    'a,"Left, or right?",1.50,Exact,,,\n'
    'b,"One|two\nthree",é,Near,0.7,Warn,"look, !write"\n',
    "jsonl": '{"ID": "a", "Prompt": "Left, or right?", "Expected": 1.50, "Type": "Exact"}\n'
    '{"ID": "b", "Prompt": "One|two\\nthree", "Expected": "é", "Type": "Near",'
    ' "Threshold": 0.7, "Scope": "Warn", "Tools": ["look", "!write"]}\n',
}
HABITS = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: "Prompt tests, second draft\n\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n", 2) + "\n \n",
    "letter case": lambda t: t.replace("Prompt", "PROMPT").replace("Exact", "eXACT"),
    "other titles": lambda t: t.replace("Expected", "Output (expected)").replace(
        "Type", "Output type"
    ),
    "no last newline": str.rstrip,
}


def read(folder, suffix, text):
    (path := folder / f"s.{suffix}").write_bytes(text.encode())
    return load_suite(path)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("suffix", CLEAN)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, suffix, habit):
    assert read(tmp_path, suffix, HABITS[habit](CLEAN[suffix])).cases == CASES


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (
            "csv",
            "sep=;\nMy suite;;;;;;\n;;;;;;\nid;prompt;expected;type;threshold;scope;tools;\n"
            "a;Left, or right?;1.50;exact;;;;\n;;;;;;\n"
            'b;"One|two\nthree";é;;0,7;WARN;look, ! write;\n',
        ),
        (
            "tsv",
            "Tools\tID\tPrompt\tOutput\tType\tThreshold\tScope\n\ta\tLeft, or right?\t1.50\tExact\n"
            'look !write\tb\t"One|two\nthree"\té\t\t70 %\tWarn\n',
        ),
        (
            "md",
            "# Suite\n\n```\n| Prompt | x |\n```\n| My suite | |\n|--|--|\n"
            "**ID** | Prompt | Output | Type | Threshold | Scope | Tools\n"
            "a | Left, or right? | 1.50 | `Exact`\n|  |  |\n<!--\n| c | d | e |\n-->\n## More\n"
            "| b | One\\|two<BR/>three | é | | 0,7 | warn | `look`; `!write` |\n\n"
            "Prose with a | in it.\n\n| Other | table |\n|---|---|\n| x | y |\n",
        ),
        ("jsonl", CLEAN["jsonl"].replace("0.7", '"0,7"').replace('"ID": "b"', '"id": "b"')),
    ],
)
def test_spreadsheets_and_loose_typing(tmp_path, suffix, text):
    assert read(tmp_path, suffix, text).cases == CASES


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        ("csv", "0.7", "0,7", r"s.csv:3: the row has 8 cells .* holds a comma"),
        ("csv", '"look, !write"', '"look', "s.csv:3: the row cannot be read"),
        ("csv", "Threshold", "Treshold", "s.csv:1: unknown column `Treshold`: did you mean"),
        ("csv", "Scope", "Output", "`Expected` and `Output` are one column"),
        ("csv", "Prompt", "Question", "no header row with `Prompt`"),
        ("md", "\\|", "|", r"s.md:4: the row has 8 cells"),
        ("md", "0.7", "70", "s.md:4: the Threshold `70` is not from 0 to 1"),
        ("md", "Exact", "Exakt", "s.md:3: unknown Type `Exakt`: did you mean `Exact`"),
        ("md", "| b |", "| a |", "s.md:4: the ID `a` is also on line 3"),
        ("md", "1.50", "", "s.md:3: the Type Exact needs an expected answer"),
        ("md", "| ID", "---\nagent: x\n---\n| ID", "s.md:2: unknown key `agent`"),
        ("jsonl", "0.7", "0,7", "s.jsonl:2: expected one JSON object"),
        ("jsonl", '"Type": "Exact"', '"output": "x"', "s.jsonl:1: .* given twice"),
        ("jsonl", '{"ID": "a"', '[{"ID": "a"', "s.jsonl:1: expected one JSON object"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, suffix, old, new, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, suffix, CLEAN[suffix].replace(old, new, 1))


def test_what_is_not_used_is_named(tmp_path):
    text = (
        "| Prompt | Output | Owner |\n|-|-|-|\n| a | b | c |\n\n| Prompt | Output |\n|-|-|\n|d|e|"
    )
    suite = read(tmp_path, "md", text)
    assert [case.id for case in suite.cases] == ["case-1"]
    assert [note.partition("s.md")[2] for note in suite.notes] == [
        ":1: the column `Owner` is not used.",
        ":5: only the first table is run.",
    ]


pieces = st.sampled_from([*"ab |\\,;\"'=\n\t#{-", "<br>", "```", "<!--", "é", "\u2028x"])
texts = st.lists(pieces, max_size=8).map(lambda p: "".join(p).strip()).filter(bool)


@pytest.mark.parametrize("suffix", CLEAN)
@given(prompt=texts, expected=texts)
def test_an_added_case_reads_back_as_it_was(suffix, prompt, expected):
    path, case = Path(f"s.{suffix}"), Case("a", prompt, expected, "contains", 0.25, "info", ("t",))
    *old, new = parse_suite(parse_suite(CLEAN[suffix], path).with_cases([case]), path).cases
    # Markdown cannot write a backslash right before a line break.
    unpadded = {key: getattr(new, key).replace("\\ \n", "\\\n") for key in ("prompt", "expected")}
    plain = {key: getattr(case, key).replace("\\ \n", "\\\n") for key in ("prompt", "expected")}
    assert (old, replace(new, **unpadded)) == (CASES, replace(case, id="a-2", **plain))


def test_adding_keeps_the_prose_the_spacing_and_the_line_endings(tmp_path):
    above = "\ufeff---\r\n# why\r\nagents: a\r\n---\r\nProse.\r\n\r\n"
    above += "|ID|Prompt|Output|Type|\r\n|:-|-|-|-|\r\n"
    suite = read(tmp_path, "md", f"{above}|x  |p|q|  |\r\n\r\nMore prose.\r\n")
    add_cases(suite, [Case("y", "r", "s")])
    added = "| y | r | s | Near |\r\n"
    assert suite.path.read_bytes().decode() == f"{above}|x  |p|q|  |\r\n{added}\r\nMore prose.\r\n"


def test_a_cell_never_becomes_a_spreadsheet_formula(tmp_path):
    suite = read(tmp_path, "csv", "Prompt,Expected\n")
    assert add_cases(suite, [Case("a", "=1+1", "@x")])[0].prompt == "=1+1"
    assert "'=1+1,'@x" in suite.path.read_text()


@pytest.mark.parametrize(
    ("answer", "expected", "holds"),
    [
        ("It has\n  SHIPPED.", "has shipped", True),
        ("There are 12.", "12", True),
        ("It costs 12.00 euros", "12", True),
        ("Sizes 12,14", "12", True),
        ("120 or 12.5 or 3.12 or 12,000", "12", False),
        ("a.c", "a?c", False),
    ],
)
def test_contains(answer, expected, holds):
    assert contains(answer, expected) == holds
