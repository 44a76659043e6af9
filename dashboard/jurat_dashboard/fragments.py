"""Parts of a page that run again by themselves, outside the page's own handling of failures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec

import streamlit as st

from jurat_dashboard.api import ApiError
from jurat_dashboard.markup import notice, show

Arguments = ParamSpec("Arguments")


@contextmanager
def showing_failures() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        show(notice(str(error), "bad"))


def fragment(
    every_seconds: float | None = None,
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    return lambda part: st.fragment(showing_failures()(part), run_every=every_seconds)
