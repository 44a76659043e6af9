"""Calls that change something. A failure is shown beside its button, and the page stays."""

from typing import Any

import streamlit as st

from jurat_dashboard.api import Api, ApiError, Json
from jurat_dashboard.markup import notice, show


def attempt(
    api: Api, method: str, path: str, parameters: Json | None = None, body: Json | None = None
) -> Any:
    """None if it failed."""
    try:
        return api.request(method, path, parameters, body)
    except ApiError as error:
        show(notice(str(error), "bad"))
        return None


def go(page: str, **query: object) -> None:
    st.switch_page(
        st.session_state["pages"][page], query_params={k: str(v) for k, v in query.items()}
    )


def start_run(api: Api, **asked: object) -> None:
    with st.spinner("Starting"):
        run = attempt(api, "POST", "eval-runs", body=asked)
    if run:
        go("run", id=run["id"])


def remember(message: str) -> None:
    """Reloads the page, which then says this once."""
    st.session_state["done"] = message
    st.rerun()


def show_remembered() -> None:
    if message := st.session_state.pop("done", None):
        show(notice(message, "good"))


def cost_cap() -> float | None:
    dollars = st.number_input("Cost cap ($)", 0.0, 1e6, 5.0, 1.0, help="0 is no cap.", width=150)
    return dollars or None
