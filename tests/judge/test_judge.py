import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jurat import Evidence
from jurat_judge import Judge
from jurat_judge.claims import find_claims
from jurat_judge.local.entailment import EntailmentModel
from jurat_judge.passages import PassageIndex
from tests.support.product import eventually, jurat, serving
from tests.support.spans import conversation

ORDER = '{"order": "A-117", "status": "blocked", "reason": "payment failed"}'


@pytest.fixture(scope="module")
def model(judge_model):
    return EntailmentModel()


def test_claims_leave_out_greetings_offers_and_markup():
    answer = """Hi there! Here is what I found:

## Orders

- Order **104** is blocked. It costs $3.50.
- See [the policy](https://example.com) for more.

| Item | Stock |
|---|---|
| lamp | 12 |

Would you like a refund? Let me know if that helps.
"""
    assert find_claims(answer) == [
        "Order 104 is blocked.",
        "It costs $3.50.",
        "See the policy for more.",
        "Item: lamp, Stock: 12",
    ]


@given(
    st.lists(st.sampled_from(["word ", "x" * 700, ". ", "\n", "\n\n", "}, ", "é"]), max_size=300),
    st.data(),
)
def test_no_part_of_the_evidence_is_out_of_reach(pieces, data):
    pieces.insert(data.draw(st.integers(0, len(pieces))), " needle ")
    text = "".join(pieces)
    [passage] = PassageIndex([Evidence(text)]).nearest("needle", 1)
    assert "needle" in text[passage.quote.start : passage.quote.end]
    assert len(passage.text) <= 480


@pytest.mark.parametrize(
    ("premise", "claim", "expected"),
    [
        ("Order A-117 is blocked because the payment failed.", "The order is blocked.", 0.9908229),
        ("status: shipped, parcel: PX1, depot: Turku", "It left Turku.", 0.0788628),
        (
            "A cat sleeps on the sofa. " * 45 + "The key is under the mat.",
            "The key is under the mat and it is made of brass.",
            0.0006213,
        ),
    ],
    ids=["short", "record", "long"],
)
def test_the_graph_gives_the_reference_implementations_numbers(model, premise, claim, expected):
    """The expected values come from transformers on torch, in float32."""
    assert model.probability(premise, claim) == pytest.approx(expected, rel=0.01)


def test_a_supported_claim_quotes_its_evidence_however_far_in(model):
    long = "The weather was mild that week. " * 3000 + "\n\nThe Porto warehouse closes on Friday."
    judgement = Judge(model).check("The Porto warehouse closes on Friday.", [ORDER, long])
    [quote] = judgement.claims[0].quotes
    assert (judgement.verdict, quote.evidence) == ("faithful", 1)
    assert "closes on Friday" in long[quote.start : quote.end]


@pytest.mark.parametrize("claim", ["Order A-117 was delivered.", "Order A-118 is blocked."])
def test_what_cannot_be_confirmed_is_uncertain_and_never_an_accusation(model, claim):
    judgement = Judge(model).check(f"Order A-117 is blocked. {claim}", [ORDER])
    assert [one.verdict for one in judgement.claims] == ["supported", "uncertain"]
    assert judgement.verdict == "uncertain"


def test_a_query_that_a_tool_echoes_is_not_evidence(model):
    echo = Evidence(
        "query: the lamp ships free; results: none", "search", '{"q": "the lamp ships free"}'
    )
    assert Judge(model).check("The lamp ships free.", [echo]).verdict == "uncertain"


def test_verdicts_without_a_score():
    class Broken:
        name = "broken"

        def probability(self, premise, claim):
            raise MemoryError

    judge = Judge(Broken())
    found = [
        judge.check("Thanks!", [ORDER]),
        judge.check("It is red.", [" "]),
        judge.check("It is red.", [ORDER]),
    ]
    assert [(one.verdict, one.score) for one in found] == [
        ("no_claims", None),
        ("no_evidence", None),
        ("unscored", None),
    ]


def test_the_command_gives_a_line_for_each_row_even_a_broken_one(judge_model, tmp_path):
    row = {"ID": "a", "Answer": "Order A-117 is blocked.", "evidence": [{"result": ORDER}]}
    file = tmp_path / "rows.jsonl"
    file.write_bytes(f'\ufeff{json.dumps(row)}\r\n\r\n{{"id": "b"}}\r\n'.encode())
    done = jurat("judge", file, "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["id"], row["verdict"]) for row in rows] == [("a", "faithful"), ("b", "unscored")]
    assert (done.returncode, done.stderr) == (2, f"{file}:3: `answer` must be text\n")


def test_traces_are_judged_in_the_background_and_again_when_evidence_comes_late(
    judge_model, tmp_path
):
    trace = conversation("Why?", "Nothing found.", "Order A-117 is blocked.")
    with serving(tmp_path, "--judge", "local") as server:

        def verdict():
            return (server.get(f"traces/{trace.id}")["judgement"] or {}).get("verdict")

        server.send(trace)
        assert eventually(verdict) == "uncertain"
        trace.tool("get_order", ORDER, parent=trace.scoped[0][1], at=(401, 405))
        server.send(trace)
        assert eventually(verdict) == "faithful"
        assert [item["trace_id"] for item in server.get("traces", verdict="faithful")["items"]] == [
            trace.id
        ]
        assert server.get("status")["judge_backlog"] == 0
        assert "supported" in jurat("judge", "--trace", trace.id, "--workspace", tmp_path).stdout


def test_with_no_model_spans_are_still_taken_and_one_line_says_why(tmp_path):
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "JURAT_JUDGE_MODEL": "",
    }
    trace = conversation("Why?", ORDER, "Order A-117 is blocked.")
    with serving(tmp_path, "--judge", "local", env=offline) as server:
        assert server.send(trace)["spans"] == 4
        problem = eventually(lambda: server.get("status")["judge_problem"])
        assert "--judge off" in problem
        assert server.log().count(problem) == 1
        assert server.get(f"traces/{trace.id}")["judgement"] is None
