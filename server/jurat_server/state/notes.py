"""What people have written about traces."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Engine, delete, insert, select

from jurat_server.state.tables import notes as table


@dataclass(frozen=True)
class Note:
    id: int
    created: datetime
    text: str


class Notes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add(self, trace_id: str, text: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(
                insert(table).values(trace_id=trace_id, created=time.time(), text=text)
            )

    def remove(self, trace_id: str, note_id: int) -> None:
        with self._engine.begin() as connection:
            connection.execute(
                delete(table).where(table.c.trace_id == trace_id, table.c.id == note_id)
            )

    def of(self, trace_id: str) -> list[Note]:
        query = select(table).where(table.c.trace_id == trace_id).order_by(table.c.id)
        with self._engine.connect() as connection:
            rows = connection.execute(query).all()
        return [Note(row.id, datetime.fromtimestamp(row.created, UTC), row.text) for row in rows]
