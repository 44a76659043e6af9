"""The state database's tables. A change here needs a file in `migrations/versions/`."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

# Times are seconds since 1970. A Text column holds JSON.
agent_versions = Table(
    "agent_versions",
    metadata,
    Column("agent", String, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("digest", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("origin", String, nullable=False),
    Column("snapshot", Text, nullable=False),
    UniqueConstraint("agent", "digest", name="one_number_for_each_content"),
)

eval_runs = Table(
    "eval_runs",
    metadata,
    Column("id", String, primary_key=True),
    Column("suite", String, nullable=False),
    Column("agent", String, nullable=False),
    Column("started", Double, nullable=False),
    Column("stop_requested", Boolean, nullable=False),
    Column("facts", Text, nullable=False),
    Column("summary", Text),
    Column("options", Text, nullable=False),
    Column("plan", Text, nullable=False),
    Index("eval_runs_by_suite", "suite", "started"),
)

trials = Table(
    "trials",
    metadata,
    Column("run", String, ForeignKey("eval_runs.id"), primary_key=True),
    Column("case_id", String, primary_key=True),
    Column("side", String, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("trial", Text, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("trace_id", String, nullable=False, index=True),
    Column("created", Double, nullable=False),
    Column("text", String, nullable=False),
)
