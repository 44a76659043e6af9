"""Where things are, and how to serve them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jurat.defaults import CLAUDE_MODEL, DAILY_BUDGET_USD, LOOPBACK_HOSTS
from jurat.errors import UsageError

BackendName = Literal["local", "claude"]


@dataclass(frozen=True)
class Places:
    workspace: Path
    data: Path

    @classmethod
    def of(cls, workspace: Path, data: Path | None = None) -> "Places":
        if not workspace.is_dir():
            raise UsageError(f"The workspace {workspace} is not a folder: check --workspace.")
        return cls(workspace, data or workspace / ".jurat")


@dataclass(frozen=True)
class Judging:
    # None leaves new traces unjudged.
    backend: BackendName | None = None
    sample: float = 1.0
    claude_model: str = CLAUDE_MODEL
    daily_budget_usd: float = DAILY_BUDGET_USD

    def __post_init__(self) -> None:
        # NaN passes a range check, and fails these.
        if not 0 <= self.sample <= 1:
            raise UsageError("--judge-sample must be from 0 to 1.")
        if not 0 <= self.daily_budget_usd <= 1e6:
            raise UsageError("--judge-budget must be from 0 to 1,000,000 dollars.")


@dataclass(frozen=True)
class Serving:
    """Port 0 takes any free port. With gRPC it means off."""

    host: str = "127.0.0.1"
    port: int = 0
    grpc_port: int = 0
    judging: Judging = Judging()
    dashboard: bool = False
    # A line that the dashboard shows on every page.
    notice: str = ""
    # The demo's: it leads the agents that the server starts to a scripted model.
    scripted_environment: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.host not in LOOPBACK_HOSTS:
            raise UsageError(
                f"Jurat has no authentication, so it will not listen on {self.host}:"
                " use --host 127.0.0.1, and an SSH tunnel from other machines."
            )
