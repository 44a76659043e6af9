"""What an agent learned from outside: the ground on which its answer is judged."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Evidence:
    """One tool call or retrieval. Only `result` can support a claim."""

    result: str
    tool: str = ""
    arguments: str = ""
    is_error: bool = False
    span_id: str = ""
