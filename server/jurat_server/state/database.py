"""Opens the state database, which the server and commands all use at once."""

from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError

from jurat.errors import UsageError

_MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(data: Path) -> Engine:
    file = data / "state.sqlite"
    engine = create_engine(URL.create("sqlite", database=str(file)), connect_args={"timeout": 30})
    event.listen(engine, "connect", _configure)
    try:
        with FileLock(data / "state.lock"), engine.begin() as connection:
            # Readers then never wait for a writer.
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver would commit each CREATE by itself, and a crash leave half a migration.
            connection.exec_driver_sql("BEGIN")
            _migrate(connection)
    except DatabaseError as error:
        raise UsageError(f"{file} cannot be used ({error.orig}).") from None
    return engine


def _configure(connection: Any, record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")


def _migrate(connection: Connection) -> None:
    newest = max(file.name[:4] for file in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
    applied = ""
    if inspect(connection).has_table("alembic_version"):
        applied = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
    if applied > newest:
        raise UsageError(
            f"The state is in format {applied}, and this Jurat reads up to {newest}:"
            " upgrade Jurat, or choose another folder with --data."
        )
    if applied < newest:
        # Slow to import, and seldom needed.
        from alembic import command, config

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")
