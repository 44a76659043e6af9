"""How a command reaches the data: through the running server, or one of its own."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
from google.rpc.status_pb2 import Status

from jurat import attributes
from jurat.defaults import LOOPBACK_HOSTS
from jurat.errors import UnavailableError, UsageError
from jurat_server.data_directory import DataDirectory, InUseError
from jurat_server.settings import Places, Serving

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 60


class Api:
    def __init__(self, http: httpx.Client, *, outlives_command: bool) -> None:
        self.url = str(http.base_url).rstrip("/")
        self.outlives_command = outlives_command
        self._http = http

    def get(self, path: str, **parameters: Any) -> Any:
        return self.request("GET", f"/api/v1/{path}", params=parameters).json()

    def send_otlp(self, body: bytes, signal: str = "traces", project: str = "") -> bytes:
        headers = {
            "Content-Type": "application/x-protobuf",
            attributes.PROJECT_HEADER: quote(project),
        }
        return self.request("POST", f"/v1/{signal}", content=body, headers=headers).content

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Waits while the server is busy."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                response = self._http.request(method, path, **options)
            except httpx.TransportError:
                raise UnavailableError(f"The server at {self.url} went away: try again.") from None
            if response.is_success:
                return response
            if "retry-after" not in response.headers or time.monotonic() > deadline:
                kind = UsageError if response.is_client_error else UnavailableError
                raise kind(_reason(response))
            time.sleep(int(response.headers["retry-after"]))


@contextmanager
def connect(places: Places, port: int = 0) -> Iterator[Api]:
    """`port` is that of the command's own server, if it has to start one."""
    directory = DataDirectory(places.data)
    started, told = time.monotonic(), False
    with ExitStack() as stack:
        while not (url := _running_server(directory)):
            # Slow to import, and not needed when a server is running.
            from jurat_server.server import running

            try:
                own = stack.enter_context(running(places, Serving(port=port), announce=False))
                break
            except InUseError:
                waited = time.monotonic() - started
                if waited > _PATIENCE_SECONDS:
                    raise
                if waited > 3 and not told:
                    logger.info("Waiting for another command to finish with %s", places.data)
                    told = True
                time.sleep(0.1)
        http = httpx.Client(base_url=url or own, timeout=300, trust_env=False)
        yield Api(stack.enter_context(http), outlives_command=bool(url))


def _running_server(directory: DataDirectory) -> str | None:
    """An address left by a crash, or put there by a cloned repository, is never used."""
    address = directory.address()
    if address and urlsplit(address).hostname in LOOPBACK_HOSTS and directory.is_owned():
        return address
    return None


def _reason(response: httpx.Response) -> str:
    if response.headers.get("content-type") == "application/x-protobuf":
        return f"The collector refused the request: {Status.FromString(response.content).message}."
    with suppress(ValueError, KeyError):
        return str(response.json()["detail"])
    return f"The server answered {response.status_code}: see its log."
