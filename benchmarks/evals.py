"""Times `jurat eval` and `jurat diff`, whole, against a scripted model that answers at once."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.scripted_model import Reply, ScriptedModel

JURAT = Path(sys.executable).with_name("jurat")


def reply(request):
    prompt = request["messages"][0]["content"][0]["text"]
    if "tools" in request and len(request["messages"]) == 1:
        return Reply(calls=[("read_file", {"path": "notes.txt"})])
    return Reply(prompt.removeprefix("Say "))


def timed(url, cases, tools, *command):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, ".agents")
        for part in ("agents", "evals"):
            (folder / part).mkdir(parents=True)
        Path(scratch, "notes.txt").write_text("A note.\n" * 100)
        (folder / "agents/echo.md").write_text(f"---\ntools: [{tools}]\n---\nRepeat.")
        rows = "".join(f"{n},Say {n},{n},Exact\n" for n in range(cases))
        (folder / "evals/echo.csv").write_text(f"ID,Prompt,Expected,Type\n{rows}")
        started = time.perf_counter()
        done = subprocess.run(
            [JURAT, *command, "echo", "--json", "--workspace", scratch],
            env=os.environ | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY},
            capture_output=True,
            check=True,
        )
        seconds = time.perf_counter() - started
    trials = json.loads(done.stdout)["runs"][0]["progress"]["done"]
    print(
        f"{command[0]:<5}{cases:>7,} cases {trials:>7,} trials {tools:<10}{seconds:7.1f} s",
        flush=True,
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", type=int, nargs="*", default=[100, 1000, 10_000])
sizes = parser.parse_args().cases
with ScriptedModel(reply).serving() as model_url:
    for size in sizes:
        timed(model_url, size, "", "eval")
    timed(model_url, 1000, "read_file", "eval")
    timed(model_url, 167, "", "diff", "--base", "1")
