"""Keeps other web sites away from a server that has no authentication."""

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HOSTS = (b"127.0.0.1", b"localhost", b"[::1]")
# Trace content is shown on these pages, so they may load nothing from elsewhere.
_PAGE_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def refusal(host: bytes, origin: bytes | None) -> str | None:
    """A foreign Host is DNS rebinding. A foreign Origin is another site, even if local."""
    name, colon, port = host.lower().rpartition(b":")
    if (name if colon and port.isdigit() else host.lower()) not in _HOSTS:
        return "The Host header must be localhost, 127.0.0.1 or [::1]."
    if origin is not None and origin.lower() != b"http://" + host.lower():
        return "Requests from other origins are refused."
    return None


class LoopbackGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers = dict(scope["headers"])
        if reason := refusal(headers.get(b"host", b""), headers.get(b"origin")):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
            else:
                await JSONResponse({"detail": reason}, 403)(scope, receive, send)
            return

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_PAGE_HEADERS]
            await send(message)

        await self._app(scope, receive, send_with_policy if scope.get("method") == "GET" else send)
