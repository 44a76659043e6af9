"""Whose conversation a span belongs to."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

from opentelemetry.context import Context
from opentelemetry.sdk.trace import Span, SpanProcessor

from jurat import attributes
from jurat.quiet import quietly

current: ContextVar[Mapping[str, str]] = ContextVar("jurat.identity", default=MappingProxyType({}))


def extended(**names: object) -> Mapping[str, str]:
    """The current identity, with these attributes added where they are not None."""
    return {**current.get(), **{key: str(name) for key, name in names.items() if name is not None}}


@contextmanager
def session(id: object = None, *, user: object = None) -> Iterator[None]:
    """Mark every span that starts inside the block with a session, a user, or both."""
    outer = current.get()
    with quietly():
        current.set(extended(**{attributes.SESSION: id, attributes.USER: user}))
    try:
        yield
    finally:
        current.set(outer)


class SessionStamper(SpanProcessor):
    """Puts the session and user on other libraries' spans too."""

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        identity = current.get()
        for key in (attributes.SESSION, attributes.USER):
            if key in identity and key not in (span.attributes or {}):
                span.set_attribute(key, identity[key])
