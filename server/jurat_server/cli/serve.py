"""`jurat serve`."""

import gc
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

from jurat_server.cli import output
from jurat_server.server import running
from jurat_server.settings import Places, Serving


def serve_until_stopped(
    places: Places,
    serving: Serving,
    as_json: bool,
    first: Callable[[], None] = lambda: None,
    then: Callable[[], None] = lambda: None,
) -> None:
    """`first` runs once the server is up, before its address is printed, and `then` after."""
    signal.signal(signal.SIGTERM, _leave)
    with running(places, serving) as url:
        # Ingest makes millions of short-lived objects and hardly any cycles.
        gc.freeze()
        gc.set_threshold(200_000, 20, 100)
        first()
        grpc = f"{serving.host}:{serving.grpc_port}" if serving.grpc_port else None
        lines = [
            f"Dashboard  {url}/ui/",
            f"OTLP       {url}" + (f", and gRPC on {grpc}" if grpc else ""),
            f"API        {url}/docs",
            f"Data       {places.data}",
        ]
        output.result(
            as_json, {"url": url, "grpc": grpc, "data": str(places.data)}, "\n".join(lines)
        )
        then()
        while True:
            time.sleep(3600)


def _leave(number: int, frame: FrameType | None) -> None:
    # A launcher may pass the signal on as well, and a second one would cut the shutdown short.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(0)
