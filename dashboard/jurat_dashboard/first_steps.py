"""What a page shows before there is any data: how to send some."""

import streamlit as st

from jurat.markup import tag
from jurat_dashboard import actions
from jurat_dashboard.api import Api
from jurat_dashboard.fragments import fragment
from jurat_dashboard.markup import quiet, show

_CONFIGURE = 'import jurat\n\njurat.configure(endpoint="{url}")'
_OPENINFERENCE = (
    "import jurat\nfrom openinference.instrumentation.{0} import {1}Instrumentor\n\n"
    'jurat.configure(endpoint="{{url}}")\n{1}Instrumentor().instrument()'
)
# The package to install beside Jurat, and the lines that go before any model client is made.
_PYTHON = {
    "Anthropic": ("", _CONFIGURE),
    "OpenAI": ("openinference-instrumentation-openai", _OPENINFERENCE.format("openai", "OpenAI")),
    "LangGraph": (
        "openinference-instrumentation-langchain",
        _OPENINFERENCE.format("langchain", "LangChain"),
    ),
    "OpenAI Agents": (
        "openinference-instrumentation-openai-agents",
        _OPENINFERENCE.format("openai_agents", "OpenAIAgents"),
    ),
    "pydantic-ai": (
        "",
        _CONFIGURE.replace("\n", "\nfrom pydantic_ai import Agent\n", 1)
        + "\nAgent.instrument_all()",
    ),
}
_SHELL = {
    "Any OpenTelemetry": "export OTEL_EXPORTER_OTLP_ENDPOINT={url}\n"
    "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\nexport OTEL_METRICS_EXPORTER=none",
    "Jurat's own loop": "mkdir -p .agents/agents\necho 'Be brief.' > .agents/agents/helper.md\n"
    'jurat run helper "What is a jurat?"',
}
_POLL_SECONDS = 1.5


def are_needed(api: Api) -> bool:
    """Shows them if so."""
    if _has_data(api):
        return False
    show(tag("h1", "No traces yet"), tag("p", "Choose what your agent is built on."))
    names = [*_PYTHON, *_SHELL]
    name = st.segmented_control(
        "Framework",
        names,
        default=names[0],
        required=True,
        key="framework",
        bind="query-params",
        label_visibility="collapsed",
    )
    if name in _SHELL:
        st.code(_SHELL[name].format(url=api.url), "bash")
    else:
        package, code = _PYTHON[name]
        show(tag("p", "Install Jurat in the app, from its clone or git URL:"))
        st.code(f"pip install path/to/jurat {package}".strip(), "bash")
        show(tag("p", "Then, before the app creates a model client:"))
        st.code(code.format(url=api.url), "python")
    _wait(api)
    return True


def _has_data(api: Api) -> bool:
    if not st.session_state.get("has_data"):
        st.session_state["has_data"] = bool(api.get("traces", {"limit": 1})["items"])
    return bool(st.session_state["has_data"])


@fragment(_POLL_SECONDS)
def _wait(api: Api) -> None:
    if _has_data(api):
        actions.remember("The first span has arrived.")
    show(tag("p", tag("i", css="pulse"), quiet(f"Waiting for the first span at {api.url}")))
