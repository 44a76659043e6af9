"""What comes of asking Claude to write."""

from dataclasses import dataclass

from jurat_evals.suites.cases import Case


@dataclass(frozen=True)
class Drafted:
    cases: list[Case]
    cost_usd: float


@dataclass(frozen=True)
class Proposal:
    """Stored as a version, so that it can be diffed before any file changes."""

    agent: str
    base: int
    # The same as `base` if Claude found nothing to change.
    version: int
    reason: str
    changes: dict[str, str]
    cost_usd: float
