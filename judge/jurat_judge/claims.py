"""Cuts an answer written in markdown into the statements that a backend looks at.

Only what plainly states nothing is left out here. Telling advice from a claim takes a model.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import sentencex
from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")

_GREETING = re.compile(
    r"(hi|hello|hey|sure|certainly|of course|okay|ok|great|thanks|thank you|sorry"
    r"|good (morning|afternoon|evening|news)|you're welcome|(i )?hope (this|that) helps)"
    r"( \w+)?\W*",
    re.IGNORECASE,
)
_OFFER = re.compile(
    r"((please )?(let me know|feel free)|(i'm |i am |i'd be )?(happy|glad) to help)\b\D*",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"\b(it|its|they|their|them|he|his|him|she|her|these|those|both|neither|each|former|latter)\b"
    r"|^(this|that|the other|\w+ of the)\b",
    re.IGNORECASE,
)
_SHORT_WORDS = 5
_LEAD_IN_WORDS = 14


@dataclass(frozen=True)
class Statement:
    text: str
    # The earlier words that it leans on: its list's lead-in, or the sentence before a pronoun.
    context: str = ""
    is_code: bool = False


def find_statements(answer: str) -> list[Statement]:
    """In order, each once."""
    found: list[Statement] = []
    previous = ""
    for block, is_row in _blocks(answer):
        whole = block.is_code or is_row
        for number, sentence in enumerate([block.text] if whole else sentences(block.text)):
            context = "" if number else block.context
            if not context and not whole and _leans_on_earlier_text(sentence):
                context = previous
            if _may_state_something(sentence):
                found.append(Statement(sentence, context, block.is_code))
                previous = "" if block.is_code else sentence
    return list(dict.fromkeys(found))


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in sentencex.segment("en", text) if sentence.strip()]


def _leans_on_earlier_text(sentence: str) -> bool:
    words = sentence.split()
    return len(words) <= _SHORT_WORDS or bool(_REFERS_BACK.search(" ".join(words[:8])))


def _may_state_something(sentence: str) -> bool:
    plain = sentence.replace("\u2019", "'")
    is_lead_in = plain.endswith(":") and len(plain.split()) <= _LEAD_IN_WORDS
    return not (
        not any(character.isalnum() for character in plain)
        or plain.endswith("?")
        or (is_lead_in and not any(character.isdigit() for character in plain))
        or _GREETING.fullmatch(plain)
        or _OFFER.fullmatch(plain)
    )


def _blocks(answer: str) -> Iterator[tuple[Statement, bool]]:
    """The answer's runs of text, each with whether it is a table's row."""
    titles: list[str] = []
    cells: list[str] = []
    lead_ins: list[str] = []
    opener = last = ""
    for token in _MARKDOWN.parse(answer):
        if token.type in ("table_open", "bullet_list_open", "ordered_list_open"):
            titles = []
            lead_ins.append("".join(sentences(last)[-1:]))
        elif token.type in ("table_close", "bullet_list_close", "ordered_list_close"):
            lead_ins.pop()
        elif token.type == "tr_close" and cells:
            named = (f"{t}: {c}" if t else c for t, c in zip(titles, cells, strict=False) if c)
            yield Statement(", ".join(named), lead_ins[-1]), True
            cells = []
        elif token.type in ("fence", "code_block"):
            yield Statement(token.content.strip(), is_code=True), False
        elif token.type == "inline" and opener in ("th_open", "td_open"):
            (titles if opener == "th_open" else cells).append(_plain(token))
        elif token.type == "inline":
            last = _plain(token)
            # A heading is a title, unless it is written as a sentence or gives a figure.
            if opener != "heading_open" or re.search(r"[.!]$|\d.* .* ", last):
                yield Statement(last, lead_ins[-1] if lead_ins else ""), False
        opener = token.type


def _plain(inline: Token) -> str:
    breaks = ("softbreak", "hardbreak")
    text = "".join(" " if t.type in breaks else t.content for t in inline.children or ())
    return " ".join(text.split())
