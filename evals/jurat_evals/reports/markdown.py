"""Blocks as a comment on a pull request."""

import re
from collections.abc import Iterable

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
from jurat_evals.reports.html import changed_words

# GitHub refuses a comment of over 65,536 characters.
_MOST_CHARACTERS = 60_000
_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#!]")


def document(blocks: Iterable[Block]) -> str:
    pieces, size = [], 0
    for piece in map(_block, blocks):
        if (size := size + len(piece) + 2) > _MOST_CHARACTERS:
            pieces.append("The rest does not fit here, and is in the HTML and JSON reports.")
            break
        pieces.append(piece)
    return "\n\n".join(pieces) + "\n"


def _block(block: Block) -> str:
    match block:
        case Verdict(title, _, reason, about):
            return "\n\n".join(filter(None, [f"## {title}", _plain(reason), _plain(about)]))
        case Heading(text):
            return f"### {_plain(text)}"
        case Note(text):
            return _plain(text)
        case Grid(titles, rows):
            cells = [titles, ["---"] * len(titles), *([*map(_cell, row)] for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Patch(file, lines):
            text = "\n".join(line.text for line in lines)
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{_plain(file)}\n\n{fence}diff\n{text}\n{fence}"
        case Comparison(case, outcome, about, prompt, left, right):
            sides = tag(
                "table",
                tag("tr", tag("th", left.title), tag("th", right.title)),
                tag("tr", _column(left), _column(right)),
            )
            summary = tag("summary", tag("code", case), " ", tag("b", outcome.text))
            shown = "open" if outcome.tone == "bad" else ""
            details = tag("details", summary, tag("pre", f"{prompt}\n\n{about}"), sides, open=shown)
            # A blank line would end the HTML, and what followed would be read as Markdown.
            return re.sub(r"\r\n?|\n", "&#10;", details)


def _column(column: Column) -> Html:
    """Inside `pre`, GitHub makes no link or mention of a model's text."""
    return tag(
        "td",
        tag("pre", *changed_words(column.answer)),
        tag("pre", *changed_words(column.tools)) if column.tools else None,
        tag("pre", column.reason) if column.reason else None,
        tag("a", "Trace", href=column.link) if column.link else None,
        valign="top",
    )


def _cell(phrases: Iterable[Phrase]) -> str:
    return " ".join(
        f"**{_plain(text)}**" if tone in ("good", "bad") else _plain(text) for text, tone in phrases
    )


def _plain(text: str) -> str:
    # The joiner keeps an @name from notifying anyone.
    return _SYNTAX.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@\u2060")
