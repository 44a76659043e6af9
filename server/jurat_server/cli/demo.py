"""`jurat demo`."""

import asyncio
import shutil
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from jurat.errors import UsageError
from jurat.figures import OUTCOME_TITLES
from jurat_server.cli import output
from jurat_server.cli.serve import serve_until_stopped
from jurat_server.client import Api, connect
from jurat_server.data_directory import DataDirectory
from jurat_server.demo import scenes
from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.script import Script
from jurat_server.demo.scripted_model import ScriptedModel
from jurat_server.settings import Places, Serving
from jurat_server.state.state import State

NOTICE = (
    "Demo: the model is scripted, so its words, token counts and times are made up and nothing was"
    " spent. The agent loop, the tools, the collector and the judge are the real ones."
)


def show_demo(workspace: Path | None, data: Path | None, serving: Serving, as_json: bool) -> None:
    for chosen in filter(None, (workspace, data)):
        if chosen.exists() and (not chosen.is_dir() or any(chosen.iterdir())):
            raise UsageError(
                f"{chosen} is not empty, and the demo would fill it: name a new folder."
            )
    with ExitStack() as stack:
        folder = workspace or Path(
            stack.enter_context(tempfile.TemporaryDirectory("", "jurat-demo-"))
        )
        shutil.copytree(scenes.WORKSPACE, folder, dirs_exist_ok=True)
        places = Places.of(folder, data)
        versions = State(DataDirectory(places.data)).versions
        model_url = stack.enter_context(ScriptedModel(Script()).serving())

        def fill() -> None:
            output.tell(NOTICE)
            stage = scenes.Stage(places, versions)
            asyncio.run(stage.play(model_url))
            with connect(places) as api:
                api.send_otlp(b"".join(stage.requests))
                # A read by id waits until all that was sent is counted.
                api.get("usage", trace_id="0" * 32)
            output.tell(f"Made {len(stage.requests)} runs in {folder}.")

        def diff() -> None:
            output.tell("Diffing two edits of the support agent. Stop with Ctrl-C.")
            with connect(places) as api:
                for base in (1, 2):
                    output.tell(_diff(api, base, base + 1))

        scripted = {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": API_KEY,
            "NO_PROXY": "*",
            "no_proxy": "*",
        }
        serving = replace(serving, notice=NOTICE, scripted_environment=scripted)
        serve_until_stopped(places, serving, as_json, first=fill, then=diff)


def _diff(api: Api, base: int, candidate: int) -> str:
    asked = {"suite": "support", "base": str(base), "candidate": str(candidate)}
    run = api.request("POST", "/api/v1/eval-runs", json=asked).json()
    while run["status"] == "running":
        time.sleep(0.25)
        run = api.get(f"eval-runs/{run['id']}/progress")
    found = run["summary"] or {"outcome": run["status"], "reason": ""}
    said = f"{OUTCOME_TITLES.get(found['outcome'], 'Interrupted')}. {found['reason']}".strip()
    return f"v{base} to v{candidate}: {said} {api.url}/ui/run?id={run['id']}"
