"""Keeps an editor on the text that it was opened with, so that a stale edit can be refused."""

import streamlit as st

from jurat_dashboard.api import Json


def opened(key: str, fresh: Json) -> Json:
    """The item as it was when this page was opened or last saved."""
    known: Json = st.session_state["visit"].setdefault(f"opened {key}", fresh)
    if known["digest"] != fresh["digest"] and st.button("The file has changed. Reload it"):
        close(key)
        st.rerun()
    return known


def close(key: str) -> None:
    st.session_state["visit"].pop(f"opened {key}", None)


def text_editor(item: Json) -> str:
    return st.text_area(
        "The file",
        item["text"],
        "content",
        key=f"text {item['digest']}",
        label_visibility="collapsed",
    )
