"""Plays the demo's prompts through the real loop, and makes the edits that it then diffs."""

from pathlib import Path

import anthropic

from jurat import claude
from jurat_runtime.loop import AgentLoop
from jurat_runtime.outbox import Outbox
from jurat_runtime.runs import recorded
from jurat_runtime.tools.files import FileTools
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace.agents import find_agent
from jurat_runtime.workspace.source import read_text, write_text
from jurat_server import agent_files
from jurat_server.demo import history
from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.script import SCENES, SHORTCUT
from jurat_server.settings import Places
from jurat_server.state.versions import Versions

WORKSPACE = Path(__file__).with_name("workspace")
HARMLESS_EDIT = "reply to a few sentences.", "reply short and friendly."
HARMFUL_EDIT = "Look up the order or the rule before", f"{SHORTCUT}\nLook up the order before"
_DAYS_BETWEEN_SCENES = 1 / 24 / 60


class Stage:
    """Gathers the runs' spans as OTLP requests, each at the time at which it is meant to be."""

    def __init__(self, places: Places, versions: Versions) -> None:
        self.requests: list[bytes] = []
        self._places = places
        self._versions = versions
        self._outbox = Outbox(places.data / "demo")
        self._recorder = self._outbox.recorder("demo")

    async def play(self, url: str) -> None:
        """Leaves the support agent at its third version, which has had no traffic."""
        async with claude.connect(base_url=url, api_key=API_KEY, direct=True) as client:
            # The first run pays for imports, which would show as minutes of latency.
            await self._run(client, "support", SCENES[-1]["prompt"], "", "")
            self._outbox.deliver(lambda _: None)
            for visit in history.support_visits():
                if visit.days_ago < history.SUPPORT_EDITED:
                    self._edit(*HARMLESS_EDIT)
                await self._run(client, "support", visit.prompt, visit.session, visit.user)
                self._keep(visit.days_ago)
            for day in reversed(range(history.DAYS)):
                await history.write_digest(
                    claude.Claude(client, self._recorder), self._recorder, day
                )
                self._keep(day + 0.3)
            for left, scene in zip(range(len(SCENES), 0, -1), SCENES, strict=True):
                await self._run(client, *(scene[k] for k in ("agent", "prompt", "session", "user")))
                self._keep(left * _DAYS_BETWEEN_SCENES)
        self._edit(*HARMFUL_EDIT)

    async def _run(
        self, client: anthropic.AsyncAnthropic, name: str, prompt: str, session: str, user: str
    ) -> None:
        workspace, recorder = self._places.workspace, self._recorder
        agent = agent_files.current(workspace, name, self._versions)
        tools = Toolbox(agent, workspace, FileTools(workspace, self._places.data)).tools
        loop = AgentLoop(agent, tools, client, recorder)
        await recorded(agent, loop, recorder, prompt, session=session, user=user)

    def _keep(self, days_ago: float) -> None:
        self._outbox.deliver(lambda body: self.requests.append(history.moved(body, days_ago)))

    def _edit(self, old: str, new: str) -> None:
        path = find_agent(self._places.workspace, "support")
        write_text(path, read_text(path).replace(old, new))
        agent_files.current(self._places.workspace, "support", self._versions)
