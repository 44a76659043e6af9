"""Marks off data in a prompt, so that it cannot pass for instructions."""

from collections.abc import Sequence
from hashlib import sha256


def fenced(pieces: Sequence[tuple[str, str, str]]) -> str:
    """Each piece is a tag, its attributes and its text."""
    # No text can hold its own digest, so none can close its fence.
    code = sha256(repr(list(pieces)).encode()).hexdigest()[:12]
    return "\n".join(
        f"<{tag}-{code}{marks}>\n{text}\n</{tag}-{code}>" for tag, marks, text in pieces
    )
