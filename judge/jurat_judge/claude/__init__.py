"""The backend that asks Claude, and believes only what it can quote."""

from jurat_judge.claude.backend import ClaudeBackend

__all__ = ["ClaudeBackend"]
