"""Finds the statements of fact in an answer written in markdown."""

import re
from collections.abc import Iterator

import sentencex
from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")

_GREETING = re.compile(
    r"(hi|hello|hey|sure|certainly|of course|okay|ok|great|thanks|thank you|sorry"
    r"|good (morning|afternoon|evening|news)|you're welcome|hope (this|that) helps)( \w+)?\W*",
    re.IGNORECASE,
)
_OFFER_OR_ADVICE = re.compile(
    r"(let me|would you|do you want|shall i|feel free|please|if you('d| would)? (like|want|need)"
    r"|i('d| would| can) (be (happy|glad)|help)|i('m| am) (happy|glad|here) to|happy to|i hope"
    r"|(i|we)('d| would)? (recommend|suggest)|you (may|might) want|consider|thanks? (you )?for)\b",
    re.IGNORECASE,
)


def find_claims(answer: str) -> list[str]:
    """In order, each once."""
    sentences = (
        sentence.strip()
        for block in _blocks(answer)
        for sentence in ([block[1]] if block[0] else sentencex.segment("en", block[1]))
    )
    return list(dict.fromkeys(filter(_states_something, sentences)))


def _states_something(sentence: str) -> bool:
    plain = sentence.replace("\u2019", "'")
    return not (
        not any(character.isalnum() for character in plain)
        or plain.endswith("?")
        # A lead-in such as "Here is what I found:" states nothing, unless it gives a figure.
        or (plain.endswith(":") and not any(character.isdigit() for character in plain))
        or _GREETING.fullmatch(plain)
        or _OFFER_OR_ADVICE.match(plain)
    )


def _blocks(answer: str) -> Iterator[tuple[bool, str]]:
    """The answer's runs of text, each with whether it must stay whole."""
    titles: list[str] = []
    cells: list[str] = []
    opener = ""
    for token in _MARKDOWN.parse(answer):
        if token.type == "table_open":
            titles = []
        elif token.type == "tr_close" and cells:
            yield (
                True,
                ", ".join(
                    f"{t}: {c}" if t else c for t, c in zip(titles, cells, strict=False) if c
                ),
            )
            cells = []
        elif token.type in ("fence", "code_block"):
            yield True, token.content
        elif token.type == "inline":
            if opener in ("th_open", "td_open"):
                (titles if opener == "th_open" else cells).append(_plain(token))
            elif opener != "heading_open":
                yield False, _plain(token)
        opener = token.type


def _plain(inline: Token) -> str:
    breaks = ("softbreak", "hardbreak")
    text = "".join(" " if t.type in breaks else t.content for t in inline.children or ())
    return " ".join(text.split())
