"""Builds each backend's judge when it is first needed. Their libraries are slow to import."""

import os
import threading
from typing import TYPE_CHECKING

from jurat_judge import Judge
from jurat_judge.backend import Backend
from jurat_runtime.workspace.prices import load_prices
from jurat_server.data_directory import DataDirectory
from jurat_server.settings import BackendName, Judging, Places

if TYPE_CHECKING:
    from jurat_judge.claude import ClaudeBackend
    from jurat_judge.claude.ledger import Ledger

_NO_BUDGET = 1e6


class Judges:
    """In the `foreground` the local judge takes every core, and otherwise half of them."""

    def __init__(self, places: Places, settings: Judging, *, foreground: bool = False) -> None:
        self.settings = settings
        self._places = places
        self._ledger = places.data / "judge.sqlite"
        self._foreground = foreground
        self._lock = threading.Lock()
        self._built: dict[BackendName, Judge] = {}

    def of(self, name: BackendName) -> Judge:
        with self._lock:
            if name not in self._built:
                self._built[name] = Judge(self._local() if name == "local" else self._budgeted())
            return self._built[name]

    def spent_today_usd(self) -> float:
        if not self._ledger.exists():
            return 0
        from jurat_judge.claude.ledger import Ledger

        return float(Ledger(self._ledger).spent_today())

    def _local(self) -> Backend:
        from jurat_judge.local.backend import LocalBackend

        cores = os.cpu_count() or 1
        # Two answers on half of the cores each go faster than one on all of them.
        return LocalBackend(max(1, cores // 2), min(cores, 2) if self._foreground else 1)

    def for_trials(self) -> Judge:
        return Judge(self.unbudgeted())

    def unbudgeted(self) -> "ClaudeBackend":
        """For what the user asks for at a stated cost or cap, apart from the day's budget."""
        from jurat_judge.claude.ledger import ForgetfulLedger

        return self._claude(ForgetfulLedger(), _NO_BUDGET)

    def _budgeted(self) -> "ClaudeBackend":
        from jurat_judge.claude.ledger import Ledger

        DataDirectory(self._places.data)
        return self._claude(Ledger(self._ledger), self.settings.daily_budget_usd)

    def _claude(self, ledger: "Ledger", budget: float) -> "ClaudeBackend":
        from jurat_judge.claude import ClaudeBackend

        return ClaudeBackend(
            self.settings.claude_model,
            daily_budget_usd=budget,
            ledger=ledger,
            prices=load_prices(self._places.workspace),
        )
