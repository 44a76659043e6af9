"""Connects an app's OpenTelemetry tracing to Jurat."""

import os
import sys
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from jurat.export import Exporter
from jurat.identity import SessionStamper
from jurat.quiet import logger, quietly
from jurat.tracing import default_recorder

Client = TypeVar("Client")

DEFAULT_ENDPOINT = "http://127.0.0.1:4318"
_ANTHROPIC_CONTENT_MODE = "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE"
_ANTHROPIC_CONTENT_BYTES = "ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES"
# The Messages API's own request limit, so that the SDK never cuts evidence short.
_CONTENT_BYTES = 32_000_000

_joined: WeakKeyDictionary[Any, tuple[Exporter, BatchSpanProcessor]] = WeakKeyDictionary()


def configure(
    *,
    endpoint: str | None = None,
    project: str | None = None,
    service: str | None = None,
    version: str | None = None,
    capture_content: bool | None = None,
    tracer_provider: trace.TracerProvider | None = None,
) -> None:
    """Send this process's spans to Jurat. Call it before creating model clients.

    An existing tracer provider is joined and keeps its own exporters, sampler and resource;
    `service` and `version` apply only when there is none.
    """
    with quietly():
        if capture_content is None:
            setting = os.environ.get("JURAT_CAPTURE_CONTENT", "")
            capture_content = setting.strip().lower() not in ("0", "false", "no", "off")
        provider: Any = tracer_provider or _global_provider(service, version)
        if not hasattr(provider, "add_span_processor"):
            logger.warning("Jurat cannot join a %s, so it gets no spans", type(provider).__name__)
            return
        if provider not in _joined:
            exporter = Exporter()
            batches = BatchSpanProcessor(exporter, max_queue_size=65_536, schedule_delay_millis=500)
            provider.add_span_processor(SessionStamper())
            provider.add_span_processor(batches)
            _joined[provider] = exporter, batches
        _joined[provider][0].point_at(
            endpoint or os.environ.get("JURAT_ENDPOINT") or DEFAULT_ENDPOINT,
            project or os.environ.get("JURAT_PROJECT"),
            capture_content,
        )
        default_recorder.provider = provider
        default_recorder.capture_content = capture_content
        if capture_content:
            ask_sdk_for_content()


def ask_sdk_for_content() -> None:
    """The anthropic SDK traces its own calls, and reads these when a client is created."""
    os.environ.setdefault(_ANTHROPIC_CONTENT_MODE, "content")
    os.environ.setdefault(_ANTHROPIC_CONTENT_BYTES, str(_CONTENT_BYTES))


def trace_anthropic(client: Client) -> Client:
    """A fully traced copy of an anthropic client that was created before `configure`."""
    with quietly():
        original: Any = client
        mode = "content" if default_recorder.capture_content else "metadata_only"
        options = {
            **original.open_telemetry,
            "traces": {"content_mode": mode, "max_content_bytes": _CONTENT_BYTES},
            "tracer_provider": default_recorder.provider,
        }
        return cast(Client, original.with_options(open_telemetry=options))
    return client


def flush() -> None:
    """Send what is waiting. This happens by itself at exit, but not when a host freezes us."""
    with quietly():
        for _, batches in list(_joined.values()):
            batches.force_flush()


def _global_provider(service: str | None, version: str | None) -> trace.TracerProvider:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        named = {
            "service.name": service or os.environ.get("JURAT_SERVICE"),
            "service.version": version or os.environ.get("JURAT_VERSION"),
        }
        resource = Resource.create({key: value for key, value in named.items() if value})
        if str(resource.attributes["service.name"]).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": Path(sys.argv[0]).stem or "app"}))
        # Some libraries write several attributes for each message, and the default is 128.
        limits = SpanLimits(max_span_attributes=20_000, max_events=5_000)
        trace.set_tracer_provider(TracerProvider(resource=resource, span_limits=limits))
    return trace.get_tracer_provider()
