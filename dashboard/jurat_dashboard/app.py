"""The dashboard as an ASGI app, to be mounted at /ui."""

from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.web import bootstrap

from jurat_dashboard.api import Api, ApiError
from jurat_dashboard.markup import notice, show
from jurat_dashboard.views import costs, judge, trace, traces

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
    pages = [
        st.Page(partial(traces.render, api), title="Traces", default=True),
        st.Page(partial(costs.render, api), title="Costs", url_path="costs"),
        st.Page(partial(judge.render, api), title="Judge", url_path="judge"),
        st.Page(partial(trace.render, api), title="Trace", url_path="trace", visibility="hidden"),
    ]
    page = st.navigation(pages, position="top")
    st.logo(_ICON)
    st.html(f"<style>{_STYLE}</style>")
    if banner:
        show(notice(banner))
    try:
        page.run()
    except ApiError as error:
        show(notice(str(error), "bad"))
