"""Starts servers on loopback, sends them load, and measures their processes."""

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import load
import psutil

JURAT = str(Path(sys.executable).with_name("jurat"))
GIVE_UP_SECONDS = 180


class Server:
    def __init__(self, process: psutil.Popen, port: int, folder: Path) -> None:
        self.process, self.port, self.folder = process, port, folder
        self.url = f"http://127.0.0.1:{port}"
        self.peak_mb = 0.0
        threading.Thread(target=self._watch_memory, daemon=True).start()

    def request(self, path: str, body: bytes | None = None, **headers: str) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=GIVE_UP_SECONDS)
        try:
            named = {key.replace("_", "-"): value for key, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, body, named)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def get(self, path: str) -> Any:
        status, body = self.request(f"/api/v1/{path}")
        if status != 200:
            raise SystemExit(f"{path}: {status} {body[:300]!r}")
        return json.loads(body)

    def disk_bytes(self) -> int:
        total = 0
        for file in self.folder.rglob("*"):
            with suppress(OSError):
                total += file.stat().st_blocks * 512
        return total

    def busy_share(self, seconds: float) -> float:
        """The share of one core that it uses over the next seconds."""
        before = sum(self.process.cpu_times()[:2])
        time.sleep(seconds)
        return (sum(self.process.cpu_times()[:2]) - before) / seconds

    def _watch_memory(self) -> None:
        with suppress(psutil.Error):
            while self.process.poll() is None:
                self.peak_mb = max(self.peak_mb, self.process.memory_info().rss / 1e6)
                time.sleep(0.02)


@contextmanager
def serving(
    command: Callable[[int, Path], Sequence[object]],
    health: str,
    env: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        arguments = list(map(str, command(port, Path(folder))))
        process = psutil.Popen(arguments, cwd=folder, env=env, stdout=log, stderr=subprocess.STDOUT)
        server = Server(process, port, Path(folder))

        def ready() -> bool:
            if process.poll() is not None:
                log.seek(0)
                raise SystemExit(log.read()[-1000:])
            with suppress(OSError):
                return server.request(health)[0] == 200
            return False

        try:
            wait_until(ready)
            yield server
        finally:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                for member in family:
                    member.kill()
                psutil.wait_procs(family, 30)


def jurat_command(judge: str = "off") -> Callable[[int, Path], Sequence[object]]:
    return lambda port, _: [JURAT, "serve", "--port", port, "--grpc-port", 0, "--judge", judge]


def wait_until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit("gave up waiting")
        time.sleep(0.1)


def send(server: Server, bodies: Sequence[bytes], clients: int, **headers: str) -> None:
    named = {key.replace("_", "-"): value for key, value in headers.items()}

    def send_share(client: int) -> None:
        load.send(f"{server.url}/v1/traces", bodies[client::clients], named, GIVE_UP_SECONDS)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send_share, range(clients)))


def all_searchable(server: Server) -> bool:
    return bool(server.get("traces?limit=1")["unread_traces"] == 0)
