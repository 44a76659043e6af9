"""Puts a trace's content, and a user's query, into the one form in which they are compared."""

import re
import unicodedata

from jurat_collector.settling.settle import SettledTrace

MOST_QUERY_CHARACTERS = 500
# Pieces overlap by a query's length, so that no phrase is lost at a cut.
_PIECE_CHARACTERS = 1_000_000

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
# The index splits only at ASCII punctuation, and these scripts put no spaces between words.
_UNSPACED = re.compile("([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff])")
_PUNCTUATION = re.compile(
    "[\u00a0-\u00bf\u00d7\u00f7\u2000-\u2bff\u3000-\u303f\ud800-\udfff\U0001f000-\U0001faff]"
)
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")
_TERM = re.compile(r'"([^"]+)"|(\S+)')


def of_trace(trace: SettledTrace) -> list[str]:
    """Each distinct text once, however often the history repeats it, in pieces of bounded size."""
    texts = dict.fromkeys([trace.name, trace.agent, trace.session, trace.user])
    visited: set[int] = set()
    for node in trace.outline.nodes:
        step = node.step
        for message in step.inputs + step.outputs:
            if id(message) not in visited:
                visited.add(id(message))
                for part in message.parts:
                    # A result is taken from the evidence, which has its fullest form.
                    if part.kind not in ("tool_result", "media"):
                        texts[part.text] = None
        texts[step.arguments] = texts[step.error] = None
        if step.kind == "other":
            texts[step.name] = texts[step.result or ""] = None
    for entry in trace.content.evidence:
        texts[entry.tool] = texts[entry.result] = None
    texts[trace.content.answer or ""] = None
    whole = "\n".join(map(_folded, texts))
    starts = range(0, len(whole), _PIECE_CHARACTERS)
    return [whole[start : start + _PIECE_CHARACTERS + MOST_QUERY_CHARACTERS] for start in starts]


def terms(query: str) -> list[tuple[str, list[str]]]:
    """Each word or "quoted phrase" of a query, with the index's words in it."""
    found = [_folded(phrase or word).strip() for phrase, word in _TERM.findall(query)]
    return [(term, _WORD.findall(term)) for term in found if term]


def _folded(text: str) -> str:
    if "\\" in text:
        # In JSON text, an escape hides an accent, and glues "n" to the word after a line break.
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).casefold()
    return _UNSPACED.sub(r" \1 ", _PUNCTUATION.sub(" ", text))
