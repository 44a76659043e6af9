"""The messages that answer an export, on either transport."""

from collections import Counter

from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from jurat_collector.otlp.errors import RefusalError, TryLaterError
from jurat_collector.record import Signal

# Exporters drop a batch when the wait would pass their ten-second deadline.
RETRY_SECONDS = 1


def success(signal: Signal, refusals: Counter[str]) -> Message:
    """`partial_success` stays unset when everything was kept, as the protocol asks."""
    refused = refusals.total()
    complaint = "; ".join(f"{count} refused: {why}" for why, count in refusals.most_common(5))
    if signal == "traces":
        spans = ExportTraceServiceResponse()
        if refused:
            spans.partial_success.rejected_spans = refused
            spans.partial_success.error_message = complaint
        return spans
    logs = ExportLogsServiceResponse()
    if refused:
        logs.partial_success.rejected_log_records = refused
        logs.partial_success.error_message = complaint
    return logs


def refused_in(reply: bytes) -> tuple[int, str]:
    """How many records a reply refuses, and why. Both signals' replies have one layout."""
    partial = ExportTraceServiceResponse.FromString(reply).partial_success
    return partial.rejected_spans, partial.error_message


def failure(refusal: RefusalError) -> Message:
    status: Message = status_pb2.Status(code=refusal.rpc_code, message=str(refusal))
    if isinstance(refusal, TryLaterError):
        retry = error_details_pb2.RetryInfo(retry_delay={"seconds": RETRY_SECONDS})
        status.details.add().Pack(retry)  # type: ignore[attr-defined]
    return status
