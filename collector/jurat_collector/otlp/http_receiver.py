"""OTLP over HTTP. Plain ASGI, since a framework's routing costs more than a small export does."""

import asyncio
from urllib.parse import unquote

from google.protobuf import json_format
from starlette.types import ASGIApp, Receive, Scope, Send

from jurat import attributes
from jurat_collector import limits
from jurat_collector.backlog import Claim
from jurat_collector.intake import Intake
from jurat_collector.otlp import replies
from jurat_collector.otlp.errors import RefusalError, TryLaterError, UnsupportedError
from jurat_collector.otlp.export_request import ExportRequest, body_too_large
from jurat_collector.record import Signal

ROUTES: dict[str, Signal] = {
    "/v1/traces": "traces",
    "/v1/logs": "logs",
    "/api/public/otel/v1/traces": "traces",
}
_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_SILENCE_SECONDS = 30


class _WrongMethodError(RefusalError):
    http_status = 405


class HttpReceiver:
    """Answers the OTLP routes, and passes any other request on."""

    def __init__(self, app: ASGIApp, intake: Intake) -> None:
        self._app = app
        self._intake = intake

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        signal = ROUTES.get(scope["path"].rstrip("/")) if scope["type"] == "http" else None
        if signal is None:
            await self._app(scope, receive, send)
            return
        headers = {
            key.decode("latin-1"): value.decode("latin-1") for key, value in scope["headers"]
        }
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        is_json = media_type == _JSON
        status, extra = 200, []
        try:
            if scope["method"] != "POST":
                extra = [(b"allow", b"POST")]
                raise _WrongMethodError("OTLP is sent with POST")
            if media_type not in (_JSON, _PROTOBUF, "application/protobuf"):
                raise UnsupportedError(f"Content-Type must be {_PROTOBUF} or {_JSON}")
            if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
                raise body_too_large()
            async with self._intake.backlog.claim() as claim:
                request = ExportRequest(
                    signal,
                    await _read_body(receive, claim),
                    is_json,
                    headers.get("content-encoding", "").strip().lower(),
                    unquote(headers.get(attributes.PROJECT_HEADER, "")),
                )
                reply = replies.success(signal, await self._intake.take(request, claim))
        except RefusalError as refusal:
            status, reply = refusal.http_status, replies.failure(refusal)
            if isinstance(refusal, TryLaterError):
                extra = [(b"retry-after", b"%d" % replies.RETRY_SECONDS)]
        if is_json:
            body = json_format.MessageToJson(reply, indent=None).encode()
        else:
            body = reply.SerializeToString()
        reply_headers = [
            (b"content-type", (_JSON if is_json else _PROTOBUF).encode()),
            (b"content-length", b"%d" % len(body)),
            *extra,
        ]
        await send({"type": "http.response.start", "status": status, "headers": reply_headers})
        await send({"type": "http.response.body", "body": body})


async def _read_body(receive: Receive, claim: Claim) -> bytes:
    chunks = []
    while True:
        try:
            # A stalled sender would otherwise hold its share of the backlog for ever.
            async with asyncio.timeout(_SILENCE_SECONDS):
                message = await receive()
        except TimeoutError:
            raise TryLaterError("the body stopped arriving") from None
        if message["type"] == "http.disconnect":
            raise RefusalError("the sender hung up")
        chunks.append(message.get("body", b""))
        size = claim.size + len(chunks[-1])
        if size > limits.BODY_BYTES:
            raise body_too_large()
        claim.grow_to(size)
        if not message.get("more_body"):
            return b"".join(chunks)
