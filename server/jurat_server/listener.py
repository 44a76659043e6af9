"""Serves an ASGI app on a loopback port, from a thread of its own."""

import asyncio
import errno
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, nullcontext

import uvicorn
from starlette.types import ASGIApp

from jurat.errors import JuratError, UsageError

Companion = Callable[[], AbstractAsyncContextManager[object]]


def bind(host: str, port: int, option: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        cause = (
            "is in use" if in_use else f"cannot be opened ({errno.errorcode.get(error.errno or 0)})"
        )
        raise UsageError(f"Port {port} {cause}: choose another with {option}.") from None


def address_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Listener:
    """`companion` is entered on the server's event loop, for as long as the server runs."""

    def __init__(
        self, app: ASGIApp, bound: socket.socket, companion: Companion = nullcontext
    ) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            interface="asgi3",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)
        self._ended: Future[None] = Future()
        self._thread = threading.Thread(
            target=self._run, args=[bound, companion], name="jurat-http", daemon=True
        )

    def __enter__(self) -> "Listener":
        self._thread.start()
        while not self._server.started:
            self._thread.join(0.005)
            if self._ended.done():
                self._ended.result()
                raise JuratError("The server did not start.")
        return self

    def __exit__(self, *failure: object) -> None:
        self._server.should_exit = True
        self._thread.join()

    def _run(self, bound: socket.socket, companion: Companion) -> None:
        async def serve() -> None:
            async with companion():
                await self._server.serve([bound])

        try:
            with asyncio.Runner(loop_factory=self._server.config.get_loop_factory()) as runner:
                runner.run(serve())
            self._ended.set_result(None)
        except BaseException as error:
            self._ended.set_exception(error)
