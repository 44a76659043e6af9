"""Plays the demo's prompts through the real loop, and makes the edits that it then diffs."""

from pathlib import Path

from jurat import claude
from jurat.recording import Recorder
from jurat_runtime.loop import AgentLoop
from jurat_runtime.runs import Run, recorded
from jurat_runtime.tools.files import FileTools
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace.agents import find_agent
from jurat_runtime.workspace.source import read_text, write_text
from jurat_server import agent_files
from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.script import SCENES, SHORTCUT
from jurat_server.settings import Places
from jurat_server.state.versions import Versions

WORKSPACE = Path(__file__).with_name("workspace")
# Each makes the next version of the support agent. The first is harmless.
EDITS = [
    ("reply to a few sentences.", "reply short and friendly."),
    ("Look up the order or the rule before", f"{SHORTCUT}\nLook up the order before"),
]


async def play(places: Places, versions: Versions, recorder: Recorder, url: str) -> list[Run]:
    runs, files = [], FileTools(places.workspace, places.data)
    async with claude.connect(base_url=url, api_key=API_KEY, direct=True) as client:
        for scene in SCENES:
            agent = agent_files.current(places.workspace, scene["agent"], versions)
            loop = AgentLoop(agent, Toolbox(agent, places.workspace, files).tools, client, recorder)
            whose = {"session": scene["session"], "user": scene["user"]}
            runs.append(await recorded(agent, loop, recorder, scene["prompt"], **whose))
    return runs


def edit(workspace: Path, versions: Versions, old: str, new: str) -> int:
    path = find_agent(workspace, "support")
    write_text(path, read_text(path).replace(old, new))
    return int(agent_files.current(workspace, "support", versions).version)
