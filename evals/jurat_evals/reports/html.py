"""Blocks as HTML: a file that needs nothing else, or a fragment for the dashboard."""

from collections.abc import Iterable
from pathlib import Path

from jurat.markup import Html, tag
from jurat_evals.reports.blocks import (
    Block,
    Column,
    Comparison,
    Grid,
    Heading,
    Note,
    Patch,
    Phrase,
    Verdict,
)

_STYLE = Path(__file__).with_name("report.css").read_text("utf-8")
_HEAD = (
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    '<meta http-equiv="Content-Security-Policy" content="default-src \'none\';'
    " style-src 'unsafe-inline'\">"
    "<style>:root { color-scheme: light dark; } body { font: 15px/1.5 system-ui, sans-serif;"
    " max-width: 75rem; margin: 2rem auto; padding: 0 1.5rem; }</style>"
)
_MARKS = {"bad": "del", "good": "ins"}


def document(title: str, blocks: Iterable[Block]) -> str:
    head = tag("head", Html(_HEAD), tag("title", title))
    return f"<!doctype html>\n{tag('html', head, tag('body', fragment(blocks)), lang='en')}\n"


def fragment(blocks: Iterable[Block]) -> Html:
    return tag("div", tag("style", Html(_STYLE)), *map(_block, blocks), css="report")


def changed_words(phrases: Iterable[Phrase]) -> list[Html]:
    return [tag(_MARKS.get(tone, "span"), text, css=tone) for text, tone in phrases]


def _block(block: Block) -> Html:
    match block:
        case Verdict(title, tone, reason, about):
            said = tag("div", tag("strong", title), " ", reason)
            return tag("div", said, tag("div", about, css="quiet"), css=f"verdict {tone}")
        case Heading(text):
            return tag("h3", text)
        case Note(text):
            return tag("p", text, css="quiet")
        case Grid(titles, rows):
            head = tag("tr", *(tag("th", title) for title in titles))
            body = (tag("tr", *(tag("td", *_toned(cell)) for cell in row)) for row in rows)
            return tag("table", tag("thead", head), tag("tbody", *body))
        case Patch(file, lines):
            changed = (tag("div", text or " ", css=tone) for text, tone in lines)
            return tag("section", tag("header", file), tag("div", *changed, css="patch"))
        case Comparison(case, outcome, about, prompt, left, right):
            chip = tag("span", outcome.text, css=f"outcome {outcome.tone}")
            return tag(
                "section",
                tag("header", chip, tag("strong", case), tag("span", about, css="quiet")),
                tag("div", prompt, css="words prompt"),
                tag("div", _column(left), _column(right), css="sides"),
                css="case",
            )


def _column(column: Column) -> Html:
    link = tag("a", "Trace", href=column.link) if column.link else None
    tools = changed_words(column.tools or [Phrase("No tool was called.", "quiet")])
    return tag(
        "div",
        tag("div", tag("span", column.title, css="quiet"), link, css="title"),
        tag("div", *changed_words(column.answer), css="words"),
        None if column.tools is None else tag("div", *tools, css="words calls"),
        tag("div", column.reason, css="words reason") if column.reason else None,
    )


def _toned(phrases: Iterable[Phrase]) -> list[Html]:
    return [tag("span", text, css=tone) for text, tone in phrases]
