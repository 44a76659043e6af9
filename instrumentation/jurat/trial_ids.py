"""An eval's trial is marked in its trace id.

An attribute would mark only our own span. The id marks every span of the trial, from any sender and
in any order of arrival, and survives an export.
"""

import secrets

MARK = "e7a1e7a1e7"
RUN_ID_PATTERN = "^[0-9a-f]{8}$"


def new_run_id() -> str:
    return secrets.token_hex(4)


def new_trace_id(run_id: str) -> str:
    """The last seven bytes are random, as W3C trace context asks."""
    return f"{MARK}{run_id}{secrets.token_hex(7)}"


def run_of(trace_id: str) -> str | None:
    return trace_id[len(MARK) : len(MARK) + 8] if trace_id.startswith(MARK) else None
