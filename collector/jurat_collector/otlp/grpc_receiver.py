"""OTLP over gRPC."""

from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc

from jurat import attributes
from jurat_collector import limits
from jurat_collector.intake import Intake
from jurat_collector.otlp import replies
from jurat_collector.otlp.errors import RefusalError
from jurat_collector.otlp.export_request import ExportRequest
from jurat_collector.record import Signal

_SERVICES: dict[str, Signal] = {
    "opentelemetry.proto.collector.trace.v1.TraceService": "traces",
    "opentelemetry.proto.collector.logs.v1.LogsService": "logs",
}
_CODES = {code.value[0]: code for code in grpc.StatusCode}


async def start(intake: Intake, address: str) -> grpc.aio.Server:
    server = grpc.aio.server(
        options=[
            ("grpc.max_receive_message_length", limits.BODY_BYTES),
            # By default a second server could share the port, and take half of the spans.
            ("grpc.so_reuseport", 0),
        ]
    )
    for service, signal in _SERVICES.items():
        # A streaming handler reads its message only when it asks, which is after admission.
        export: Any = grpc.stream_unary_rpc_method_handler(partial(_export, intake, signal))
        handler = grpc.method_handlers_generic_handler(service, {"Export": export})
        server.add_generic_rpc_handlers([handler])
    server.add_insecure_port(address)
    await server.start()
    return server


async def _export(
    intake: Intake, signal: Signal, _: object, context: grpc.aio.ServicerContext[Any, bytes]
) -> bytes:
    metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
    project = unquote(metadata.get(attributes.PROJECT_HEADER, ""))
    try:
        async with intake.backlog.claim() as claim:
            body = await context.read()
            if not isinstance(body, bytes):
                raise RefusalError("the call held no readable message")
            claim.grow_to(len(body))
            refusals = await intake.take(ExportRequest(signal, body, project=project), claim)
    except RefusalError as refusal:
        details = [("grpc-status-details-bin", replies.failure(refusal).SerializeToString())]
        await context.abort(_CODES[refusal.rpc_code], str(refusal), tuple(details))
    return replies.success(signal, refusals).SerializeToString()
