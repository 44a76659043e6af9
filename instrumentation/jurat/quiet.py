"""Tracing must never be the reason that an app fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger("jurat")


@contextmanager
def quietly() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.warning("Jurat could not record part of a trace", exc_info=True)
