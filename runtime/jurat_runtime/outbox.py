"""Holds the loop's spans on disk until a collector has them, so that a crash loses none."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from jurat import attributes
from jurat.recording import Recorder

logger = logging.getLogger(__name__)

_DELIVERY_BYTES = 4 * 1024 * 1024


class Outbox(SpanExporter):
    """Any number of processes may fill and empty one: a span delivered twice counts once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def recorder(self, project: str | None = None, ids: IdGenerator | None = None) -> Recorder:
        """The spans are evidence, so no OTEL_* variable may sample, cut or silence them."""
        labels = {"service.name": "jurat"} | ({attributes.PROJECT: project} if project else {})
        unset = SpanLimits.UNSET
        limits = SpanLimits(max_span_attributes=unset, max_span_attribute_length=unset)
        silenced = os.environ.pop("OTEL_SDK_DISABLED", None)
        provider = TracerProvider(ALWAYS_ON, Resource(labels), False, None, ids, limits)
        if silenced is not None:
            os.environ["OTEL_SDK_DISABLED"] = silenced
        provider.add_span_processor(SimpleSpanProcessor(self))
        return Recorder(provider)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        draft = self._folder / f"{spans[0].end_time}-{os.urandom(6).hex()}.part"
        try:
            draft.write_bytes(encode_spans(spans).SerializeToString())
            draft.rename(draft.with_suffix(".pb"))
        except OSError as error:
            logger.error("A span could not be written to %s: %s.", self._folder, error.strerror)
            return SpanExportResult.FAILURE
        return SpanExportResult.SUCCESS

    def deliver(self, send: Callable[[bytes], object]) -> None:
        """A file is removed only after `send` has returned with it."""
        waiting = sorted(self._folder.glob("*.pb"), reverse=True)
        while waiting:
            # Protobuf requests laid end to end are one request.
            body, taken = bytearray(), []
            while waiting and len(body) < _DELIVERY_BYTES:
                taken.append(waiting.pop())
                try:
                    body += taken[-1].read_bytes()
                except FileNotFoundError:
                    continue
            send(bytes(body))
            for file in taken:
                file.unlink(missing_ok=True)
