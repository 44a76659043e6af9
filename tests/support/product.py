"""Starts and calls Jurat as a user would."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

JURAT = os.environ.get("TESTED_JURAT") or str(Path(sys.executable).with_name("jurat"))
DATA = Path(__file__).parent.parent / "data"
PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}


class Server:
    def __init__(self, url, process=None):
        self.url = url
        self.process = process
        self.http = httpx.Client(base_url=url, timeout=60, trust_env=False)

    def get(self, path, **parameters):
        response = self.http.get(f"/api/v1/{path}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, body, signal="traces", headers=PROTOBUF):
        return self.http.post(f"/v1/{signal}", content=body, headers=headers)

    def send(self, *traces):
        """Returns once they show in queries."""
        for trace in traces:
            assert self.post(trace.body()).status_code == 200
            assert self.post(trace.logs_body(), "logs").status_code == 200
        return self.usage(*traces)

    def send_file(self, file):
        body = file.read_bytes()
        headers = JSON if file.suffix == ".json" else PROTOBUF
        gzip = {"Content-Encoding": "gzip"} if body.startswith(b"\x1f\x8b") else {}
        assert self.post(body, file.name.partition("-")[0], headers | gzip).status_code == 200

    def send_folder(self, name):
        for file in sorted((DATA / name).glob("*s-*")):
            self.send_file(file)
        return json.loads((DATA / name / "truth.json").read_text())

    def usage(self, *traces):
        return self.get("usage", trace_id=[trace.id for trace in traces])["total"]


@contextmanager
def serving(workspace, *options, command="serve", env=None):
    defaults = ["--port", "0", "--grpc-port", "0", "--judge", "off", "--json"]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [JURAT, command, "--workspace", workspace, *defaults, *options],
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | (env or {}),
        )

        def logged():
            log.seek(0)
            return log.read()

        try:
            line = process.stdout.readline()
            assert line, logged()
            server = Server(json.loads(line)["url"], process)
            server.log = logged
            yield server
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait(60)
            process.stdout.close()
        assert "Traceback" not in logged(), logged()


def jurat(*arguments, env=None):
    done = subprocess.run(
        [JURAT, *map(str, arguments)],
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def eventually(probe, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder
