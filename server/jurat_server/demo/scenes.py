"""Plays the prompts in `scenes.json` through the real loop, with the scripted model replying."""

import json
from pathlib import Path
from typing import Any

from jurat import claude
from jurat.recording import Recorder
from jurat_runtime.loop import AgentLoop, Run
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace.agents import load_agent
from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.scripted_model import Reply, ScriptedModel
from jurat_server.settings import Places

WORKSPACE = Path(__file__).with_name("workspace")
SCENES: list[dict[str, Any]] = json.loads(
    Path(__file__).with_name("scenes.json").read_text("utf-8")
)


async def play(places: Places, recorder: Recorder) -> list[Run]:
    runs = []
    with ScriptedModel(_reply).serving() as url:
        async with claude.connect(base_url=url, api_key=API_KEY, direct=True) as client:
            for scene in SCENES:
                agent = load_agent(places.workspace, scene["agent"])
                tools = Toolbox(agent, places.workspace, places.data).tools
                loop = AgentLoop(agent, tools, client, recorder)
                runs.append(
                    await loop.run(scene["prompt"], session=scene["session"], user=scene["user"])
                )
    return runs


def _reply(request: dict[str, Any]) -> Reply:
    prompt = request["messages"][0]["content"][0]["text"]
    scene = next(scene for scene in SCENES if scene["prompt"] == prompt)
    return Reply(**scene["replies"][len(request["messages"]) // 2])
