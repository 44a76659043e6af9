"""Trace an LLM app and send its spans to Jurat."""

from jurat.configuration import configure, flush, trace_anthropic
from jurat.evidence import Evidence
from jurat.identity import session
from jurat.tracing import agent, model_call, tool

__all__ = [
    "Evidence",
    "agent",
    "configure",
    "flush",
    "model_call",
    "session",
    "tool",
    "trace_anthropic",
]
