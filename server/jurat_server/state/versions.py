"""Numbers each distinct content of an agent, and keeps it for good."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Engine, func, insert, select
from sqlalchemy.exc import IntegrityError

from jurat.errors import MissingError
from jurat_runtime.workspace import snapshot
from jurat_runtime.workspace.agents import Agent
from jurat_runtime.workspace.snapshot import Snapshot
from jurat_server.state.tables import agent_versions as table

WORKING_COPY = "working copy"


@dataclass(frozen=True)
class Version:
    number: int
    created: datetime
    # Where it was first seen.
    origin: str
    digest: str


class Versions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def numbered(self, workspace: Path, agent: Agent) -> Agent:
        return replace(agent, version=str(self.keep(snapshot.take(workspace, agent))))

    def keep(self, content: Snapshot, origin: str = WORKING_COPY) -> int:
        """Content that has been seen before keeps its number."""
        own, digest = table.c.agent == content.agent, content.digest
        while True:
            # Another process may take the next number, or store this content, at the same moment.
            with suppress(IntegrityError), self._engine.begin() as connection:
                if known := connection.scalar(
                    select(table.c.number).where(own, table.c.digest == digest)
                ):
                    return int(known)
                number = (connection.scalar(select(func.max(table.c.number)).where(own)) or 0) + 1
                connection.execute(
                    insert(table).values(
                        agent=content.agent,
                        number=number,
                        digest=digest,
                        created=time.time(),
                        origin=origin,
                        snapshot=json.dumps(asdict(content)),
                    )
                )

    def of(self, agent: str) -> list[Version]:
        """Newest first."""
        columns = table.c.number, table.c.created, table.c.origin, table.c.digest
        query = select(*columns).where(table.c.agent == agent).order_by(table.c.number.desc())
        with self._engine.connect() as connection:
            return [
                Version(number, datetime.fromtimestamp(created, UTC), origin, digest)
                for number, created, origin, digest in connection.execute(query)
            ]

    def content(self, agent: str, number: int) -> Snapshot:
        wanted = table.c.agent == agent, table.c.number == min(number, 2**31 - 1)
        with self._engine.connect() as connection:
            stored = connection.scalar(select(table.c.snapshot).where(*wanted))
        if stored is None:
            raise MissingError(f"{agent} has no version {number}: see `jurat versions {agent}`.")
        return Snapshot(**json.loads(stored))

    def changes(self, agent: str, before: int, after: int) -> dict[str, str]:
        return snapshot.changes(self.content(agent, before).files, self.content(agent, after).files)
