"""HTML in which one thing can be chosen. The choice is kept in the URL."""

from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from jurat.markup import Html

_SCRIPT = Path(__file__).with_name("picking.js").read_text("utf-8")


@st.cache_resource(show_spinner=False)
def _component() -> ComponentRenderer:
    root = '<div class="jurat"></div>'
    return st.components.v2.component("picking", html=root, js=_SCRIPT, isolate_styles=False)


def pick(name: str, html: Html, usual: str = "") -> str:
    """Returns the `data-pick` of what is chosen."""
    key = f"pick {name}"

    def keep() -> None:
        st.query_params[name] = st.session_state[key]["picked"]

    chosen = st.query_params.get(name, usual)
    _component()(key=key, data={"html": str(html), "chosen": chosen}, on_picked_change=keep)
    return chosen
