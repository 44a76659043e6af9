"""The pieces that pages are made of.

Nothing from a trace goes through Streamlit's markdown, which would load its images and set its
dollar signs as formulas.
"""

from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import urlencode

import streamlit as st

from jurat.markup import Html, tag

Tone = Literal["plain", "good", "doubt", "bad"]

_VERDICT_TONES: dict[str, Tone] = {
    "faithful": "good",
    "supported": "good",
    "uncertain": "doubt",
    "unfaithful": "bad",
    "unsupported": "bad",
    "contradicted": "bad",
}


def show(*pieces: Html | None) -> None:
    st.html(tag("div", *pieces, css="jurat"))


def link(*children: object, page: str = "", css: str = "", **query: object) -> Html:
    given = urlencode({key: value for key, value in query.items() if value})
    return tag("a", *children, css=css, href=f"/ui/{page}{'?' if given else ''}{given}")


def quiet(text: object) -> Html:
    return tag("span", text, css="quiet")


def chip(text: str, tone: Tone = "plain") -> Html:
    return tag("span", text, css=f"chip {tone}")


def verdict_tone(verdict: str) -> Tone:
    return _VERDICT_TONES.get(verdict, "plain")


def verdict_chip(verdict: str) -> Html:
    return chip(verdict.replace("_", " "), verdict_tone(verdict))


def notice(text: str, tone: Tone = "plain") -> Html:
    return tag("p", text, css=f"notice {tone}")


def figures(*named: tuple[object, object, str]) -> Html:
    """A row of headline numbers, each with its name and a line under it."""
    cards = (
        tag("div", quiet(name), tag("strong", value), quiet(more)) for name, value, more in named
    )
    return tag("div", *cards, css="figures")


def table(columns: Sequence[tuple[str, str]], rows: Iterable[Sequence[object]]) -> Html:
    """Each column is a title and a CSS class."""
    head = tag("tr", *(tag("th", title, css=css) for title, css in columns))
    body = (
        tag("tr", *(tag("td", cell, css=css) for cell, (_, css) in zip(row, columns, strict=True)))
        for row in rows
    )
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), css="scrolls")


def tabs(*titles: str, key: str = "tab") -> str:
    """Only the chosen one is built, and the choice is kept in the URL."""
    return st.segmented_control(
        "View",
        titles,
        default=titles[0],
        required=True,
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )
