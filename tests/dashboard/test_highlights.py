import json

from hypothesis import given
from hypothesis import strategies as st

from jurat_dashboard import highlights
from jurat_dashboard.texts import formatted
from jurat_judge.claims import find_statements

ANSWER = """## Status

It has **shipped**. See [the page](https://example.com/a/b) for it. It has shipped, twice.

1. The lamp costs $49.
2. The `kettle` is _blocked_.

| Item | Units |
|---|---|
| desk lamp | 12 |
| floor lamp | 0 |
"""


def test_each_claim_is_found_in_its_markdown():
    claims = [statement.text for statement in find_statements(ANSWER)]
    assert [ANSWER[slice(*place)] for place in highlights.places(ANSWER, claims)] == [
        "It has **shipped**.",
        "See [the page](https://example.com/a/b) for it.",
        "It has shipped, twice.",
        "The lamp costs $49.",
        "The `kettle` is _blocked_.",
        "| desk lamp | 12 |",
        "| floor lamp | 0 |",
    ]
    assert highlights.places("Something else.", ["Not in it."]) == [None]


@given(
    st.integers(0, 60_000),
    st.lists(st.tuples(st.integers(0, 60_000), st.integers(1, 900)), max_size=5),
)
def test_pieces_account_for_the_whole_text_and_show_every_quote(length, quotes):
    text = "".join(chr(97 + n % 26) for n in range(length))
    stretches = [(start, start + size, key) for key, (start, size) in enumerate(quotes)]
    found = list(highlights.pieces(text, stretches))
    assert sum(len(piece.text) + piece.skipped for piece in found) == length
    for start, end, key in stretches:
        assert "".join(piece.text for piece in found if key in piece.keys) == text[start:end]


leaves = st.none() | st.booleans() | st.integers() | st.text()
values = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


@given(st.lists(values, max_size=3))
def test_formatting_json_changes_only_its_spacing(value):
    assert formatted(json.dumps(value)) == json.dumps(value, indent=2, ensure_ascii=False)


def test_numbers_and_other_text_stay_as_they_were_written():
    assert formatted('{"a":1.50,"a":1e3}') == '{\n  "a": 1.50,\n  "a": 1e3\n}'
    assert formatted("[not json") == "[not json"
