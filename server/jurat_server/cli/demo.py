"""`jurat demo`."""

import asyncio
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from jurat.errors import UsageError
from jurat_server.cli import output
from jurat_server.cli.serve import serve_until_stopped
from jurat_server.client import connect
from jurat_server.data_directory import DataDirectory
from jurat_server.demo import scenes
from jurat_server.settings import Places, Serving

NOTICE = (
    "Demo: the model is scripted, so its words and token counts are made up and nothing was spent."
    " The agent loop, the tools, the collector and the judge are the real ones."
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

        def fill() -> None:
            output.tell(NOTICE)
            outbox = DataDirectory(places.data).outbox
            runs = asyncio.run(scenes.play(places, outbox.recorder("demo")))
            with connect(places) as api:
                outbox.deliver(api.send_otlp)
                api.get("usage", trace_id=[run.trace_id for run in runs])
            output.tell(f"Ran {len(runs)} prompts in {folder}. Stop with Ctrl-C.")

        serve_until_stopped(places, replace(serving, notice=NOTICE), as_json, first=fill)
