"""Sends an app's spans to Jurat, in requests that fit and, if asked, without their content."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.trace import Status

from jurat import attributes
from jurat.defaults import LOOPBACK_HOSTS

# Four bytes a character still leaves a request under the collector's limit.
_REQUEST_CHARACTERS = 8_000_000

# An allow list, since any library on the provider may put content under a name of its own.
_NOT_CONTENT = re.compile(
    r"(^|[._])(model|model_name|provider|system|id|kind|type|version|service_tier|price_tier"
    r"|finish_reasons?|stop_reason|method|route|address|run\.status)$"
    r"|(operation|provider|agent|tool|model)\.name$|Id$|usage|token_count"
)
_CONTENT = re.compile(r"messages|prompt\.|completion\.|^llm\.\w+\.system$")


class Exporter(SpanExporter):
    """Its target can be changed, because a provider's processors cannot be removed."""

    def __init__(self) -> None:
        self._target: SpanExporter | None = None
        self._capture_content = True

    def point_at(self, endpoint: str, project: str | None, capture_content: bool) -> None:
        # These take most of the time that importing Jurat would, and only `configure` needs them.
        import requests
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        session = requests.Session()
        # A proxy from the environment would carry spans meant for this machine off it.
        session.trust_env = urlsplit(endpoint).hostname not in LOOPBACK_HOSTS
        headers = {attributes.PROJECT_HEADER: quote(project)} if project else None
        url = endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        self._target = OTLPSpanExporter(url, headers=headers, session=session)
        self._capture_content = capture_content

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if self._target is None:
            return SpanExportResult.FAILURE
        if not self._capture_content:
            spans = [_without_content(span) for span in spans]
        results = {self._target.export(batch) for batch in _batches(spans)}
        failed = SpanExportResult.FAILURE in results
        return SpanExportResult.FAILURE if failed else SpanExportResult.SUCCESS

    def shutdown(self) -> None:
        if self._target:
            self._target.shutdown()


def _batches(spans: Sequence[ReadableSpan]) -> Iterator[list[ReadableSpan]]:
    batch: list[ReadableSpan] = []
    size = 0
    for span in spans:
        values = (span.attributes or {}).values()
        weight = sum(len(value) for value in values if isinstance(value, str))
        if batch and size + weight > _REQUEST_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(span)
        size += weight
    yield batch


def _without_content(span: ReadableSpan) -> ReadableSpan:
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=_metadata(span.attributes),
        events=[Event(e.name, _metadata(e.attributes), e.timestamp) for e in span.events],
        links=span.links,
        kind=span.kind,
        status=Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )


def _metadata(values: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        key: value
        for key, value in (values or {}).items()
        if isinstance(value, int | float) or (_NOT_CONTENT.search(key) and not _CONTENT.search(key))
    }
