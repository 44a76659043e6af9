"""Agent versions, eval runs and their trials."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "agent_versions",
        sa.Column("agent", sa.String, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("origin", sa.String, nullable=False),
        sa.Column("snapshot", sa.Text, nullable=False),
        sa.UniqueConstraint("agent", "digest", name="one_number_for_each_content"),
    )
    op.create_table(
        "eval_runs",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("suite", sa.String, nullable=False),
        sa.Column("agent", sa.String, nullable=False),
        sa.Column("started", sa.Double, nullable=False),
        sa.Column("stop_requested", sa.Boolean, nullable=False),
        sa.Column("facts", sa.Text, nullable=False),
        sa.Column("summary", sa.Text),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
    )
    op.create_index("eval_runs_by_suite", "eval_runs", ["suite", "started"])
    op.create_table(
        "trials",
        sa.Column("run", sa.String, sa.ForeignKey("eval_runs.id"), primary_key=True),
        sa.Column("case_id", sa.String, primary_key=True),
        sa.Column("side", sa.String, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("trial", sa.Text, nullable=False),
    )
