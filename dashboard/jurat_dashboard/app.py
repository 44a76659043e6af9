"""The dashboard as an ASGI app, to be mounted at /ui."""

from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.web import bootstrap

from jurat.markup import tag
from jurat_dashboard import actions
from jurat_dashboard.api import Api
from jurat_dashboard.fragments import showing_failures
from jurat_dashboard.markup import show
from jurat_dashboard.views import (
    agent,
    agents,
    costs,
    evals,
    home,
    judge,
    run,
    session,
    sessions,
    suite,
    tools,
    trace,
    traces,
)

# Each is served under its module's name.
_LISTED = (home, traces, sessions, tools, costs, evals, agents, judge)
_LINKED = (trace, session, suite, run, agent)
_STYLE = Path(__file__).with_name("style.css").read_text("utf-8")
# Streamlit's own icons would be fetched from a font service.
_ICON = Path(__file__).with_name("icon.svg").read_text("utf-8")

# These win over a .streamlit/config.toml in the workspace, which belongs to some other app.
_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "type",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "logger.level": "error",
    # With no address, Streamlit asks a web service for this machine's public one.
    "server.address": "127.0.0.1",
    "server.allowedHosts": ["127.0.0.1", "localhost", "::1"],
    "server.baseUrlPath": "",
    "server.fileWatcherType": "none",
    "server.headless": True,
    "theme.baseFontSize": 15,
    "theme.light.primaryColor": "#3b5bdb",
    "theme.dark.primaryColor": "#748ffc",
}


def create_dashboard(api_url: str, banner: str = "") -> st.App:
    app = st.App(partial(_page, Api(api_url), banner))
    bootstrap.load_config_options(_OPTIONS)
    return app


def _page(api: Api, banner: str) -> None:
    st.set_page_config(page_title="Jurat", page_icon=_ICON, layout="wide")
    pages = st.session_state["pages"] = {
        path: st.Page(
            partial(view.render, api),
            title=path.capitalize(),
            url_path=path,
            default=view is _LISTED[0],
            visibility="visible" if view in _LISTED else "hidden",
        )
        for view in (*_LISTED, *_LINKED)
        if (path := view.__name__.rpartition(".")[2])
    }
    page = st.navigation(list(pages.values()), position="top")
    if st.session_state.get("page") != page.url_path:
        # What a page remembers holds for one visit.
        st.session_state["visit"] = {}
    st.session_state["page"] = page.url_path
    st.logo(_ICON)
    st.html(f"<style>{_STYLE}</style>")
    if banner:
        show(tag("p", banner, css="banner"))
    actions.show_remembered()
    with showing_failures():
        page.run()
