"""People's notes on traces."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "notes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("trace_id", sa.String, nullable=False, index=True),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("text", sa.String, nullable=False),
    )
