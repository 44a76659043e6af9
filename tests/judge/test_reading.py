"""What the local model is shown. None of this needs the model."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jurat_judge.claims import Statement, find_statements
from jurat_judge.figures import figures_in
from jurat_judge.local.passages import passages_of
from jurat_judge.local.reckoning import Reckoner
from jurat_judge.local.windows import WINDOW_TOKENS, Shelf
from jurat_judge.sources import Source, sources_of

WORDS = st.from_regex(r"[a-z]{1,8}[0-9]", fullmatch=True)
VALUES = st.recursive(
    WORDS | st.integers(0, 10**6),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=60,
)
SCRAPS = [
    "word ",
    "x" * 700,
    ". ",
    "\n",
    "\n\n",
    "}, ",
    "é",
    '{"',
    '"',
    "[",
    "|",
    ",",
    "\t",
    "\\",
    ":",
]


def shown(text):
    return " ".join(passage.text for passage in passages_of(Source(0, text)))


def test_statements_leave_out_greetings_offers_and_markup_and_keep_what_they_lean_on():
    answer = """Hi there! Order **104** is blocked. It costs $3.50.

## Orders

In the Leeds store:

- Lamps are [sold out](https://example.com).

| Item | Stock |
|---|---|
| lamp | 12 |

Would you like a refund? Let me know if that helps.
"""
    assert [(one.text, one.context) for one in find_statements(answer)][:3] == [
        ("Order 104 is blocked.", ""),
        ("It costs $3.50.", "Order 104 is blocked."),
        ("Lamps are sold out.", "In the Leeds store:"),
    ]
    assert [one.text for one in find_statements(answer)][3:] == ["Item: lamp, Stock: 12"]


@pytest.mark.parametrize(
    "text",
    [
        '[{"item": "mug", "unitPrice": 6}, {"item": "pot", "unitPrice": 34.5}]',
        "[{'item': 'mug', 'unit_price': 6}, {'item': 'pot', 'unit_price': 34.5}]",
        '{"columns": ["item", "unit_price"], "rows": [["mug", 6], ["pot", 34.5]]}',
        "item,unit_price\r\nmug,6\r\n\r\npot,34.5",
        "| Item | Unit price |\n|---|--:|\n| mug | 6 |\n| pot | 34.5 |",
        "ITEM  UNIT PRICE\nmug   6\npot   34.5",
    ],
)
def test_records_read_alike_in_any_notation(text):
    assert "(item: mug, unit price: 6 lowest), (item: pot, unit price: 34.5 highest)" in shown(text)


def test_dates_and_flags_are_put_in_words():
    text = '{"at": "2026-03-09T14:30:00Z", "paid": false, "tags": [], "who": "Ren\\u00e9e"}'
    assert shown(text) == "at: Monday 9 March 2026 14:30 UTC, paid: no, tags: none, who: Renée"


@given(st.dictionaries(WORDS, VALUES, min_size=1), st.sampled_from([None, 1]))
def test_no_value_of_a_record_goes_unread_or_unquotable(record, indent):
    def leaves(value):
        inner = value.values() if isinstance(value, dict) else value
        return [x for v in inner for x in leaves(v)] if isinstance(value, dict | list) else [value]

    text = json.dumps(record, indent=indent)
    passages = passages_of(Source(0, text))
    for leaf in map(str, leaves(record)):
        assert any(leaf in p.text and leaf in text[p.quote.start : p.quote.end] for p in passages)


@given(st.lists(st.sampled_from(SCRAPS), max_size=200), st.data())
def test_no_part_of_any_text_is_out_of_reach(pieces, data):
    pieces.insert(data.draw(st.integers(0, len(pieces))), " needle ")
    text = "".join(pieces)
    [window] = Shelf(sources_of([text]), len).windows([Statement("needle")])
    assert any("needle" in passage.text for passage in window.passages())


def test_endless_nesting_cannot_swell_a_passage():
    assert len(shown("[" * 50_000 + '"core"' + "]" * 50_000)) < 100


def test_a_total_counts_rows_that_are_not_shown():
    text = json.dumps([{"shop": f"S{n}", "sales": 7 * n + 3} for n in range(900)])
    [window] = Shelf(sources_of([text]), len).windows([Statement("Sales came to 2,834,550.")])
    amounts = [amount for passage in window.counted for amount in passage.amounts]
    [total] = figures_in(window.statements[0].text)
    assert len(window.passages()) < 100
    assert Reckoner([], amounts).standing(total) == "derived"


def test_claims_about_distant_parts_each_get_their_part():
    filler = "".join(f"Crate {n} holds bolts. " for n in range(3000))
    facts = [f"Depot D{n} closes in week {n}." for n in range(60)]
    sources = sources_of([filler + fact for fact in facts[:3]] + [" ".join(facts[3:])])
    windows = list(
        Shelf(sources, lambda t: 4 * len(t.split())).windows(list(map(Statement, facts)))
    )
    assert [one.text for window in windows for one in window.statements] == facts
    for window in windows:
        texts = [passage.text for passage in window.passages()]
        assert all(statement.text in texts for statement in window.statements)
        assert 4 * len(" ".join(texts).split()) <= WINDOW_TOKENS


@pytest.mark.parametrize(
    ("figure", "standing"),
    [
        ("€34.50", "found"),
        ("March 9th", "found"),
        ("2:30 pm", "found"),
        ("$114", "restated"),
        ("about 1.2 million", "restated"),
        ("four mugs", "found"),
        ("58.50", "derived"),
        ("29.55", "derived"),
        ("64.45", "missing"),
        ("March 2", "missing"),
        ("A-118", "missing"),
    ],
)
def test_a_figure_is_found_restated_derived_or_missing(figure, standing):
    text = "A-117, 9 March 14:30: 1 at 34.5, 4 at 6, post 4.95, cents 11400, views 1,203,350"
    reckoner = Reckoner(list(figures_in(text)), [("n", 1), ("n", 4), ("at", 34.5), ("at", 6)])
    assert [reckoner.standing(one) for one in figures_in(figure)] == [standing]


@given(st.lists(st.integers(1, 10**7), min_size=2, max_size=30))
def test_the_total_of_a_column_is_never_missing(cents):
    text = json.dumps([{"amount": amount / 100} for amount in cents])
    amounts = [amount for passage in passages_of(Source(0, text)) for amount in passage.amounts]
    [total] = figures_in(f"${sum(cents) / 100:,.2f}")
    assert Reckoner(list(figures_in(shown(text))), amounts).standing(total) != "missing"
