"""What Claude has been paid each day, and the replies that need not be paid for again.

It is a SQLite file, so that the server, commands and programs all share one budget.
"""

import sqlite3
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from math import ceil
from pathlib import Path

from jurat.errors import UsageError

_UNITS_A_DOLLAR = 10**12
_TABLES = """
CREATE TABLE IF NOT EXISTS spending (day TEXT PRIMARY KEY, picodollars INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, reply TEXT NOT NULL);
"""


def _utc_day() -> str:
    return datetime.now(UTC).date().isoformat()


class Ledger:
    """With no path it lasts as long as the process."""

    def __init__(self, path: Path | None = None, today: Callable[[], str] = _utc_day) -> None:
        self._today = today
        self._lock = threading.Lock()
        try:
            self._database = sqlite3.connect(path or ":memory:", 30, check_same_thread=False)
            self._database.executescript(_TABLES)
        except sqlite3.Error as error:
            raise UsageError(f"The judge's ledger {path} cannot be used ({error}).") from None

    def reserve(self, most: Decimal, budget: Decimal) -> str | None:
        """Books the most that a request can cost, and returns the day. None if that is too much."""
        day = self._today()
        self._run("INSERT OR IGNORE INTO spending VALUES (?, 0)", day)
        booked = self._run(
            "UPDATE spending SET picodollars = picodollars + ?1"
            " WHERE day = ?2 AND picodollars + ?1 <= ?3 RETURNING day",
            _units(most),
            day,
            _units(budget),
        )
        return day if booked else None

    def settle(self, day: str, reserved: Decimal, cost: Decimal) -> None:
        change = _units(cost) - _units(reserved)
        self._run("UPDATE spending SET picodollars = picodollars + ? WHERE day = ?", change, day)

    def spent_today(self) -> Decimal:
        rows = self._run("SELECT picodollars FROM spending WHERE day = ?", self._today())
        return Decimal(rows[0][0] if rows else 0) / _UNITS_A_DOLLAR

    def recall(self, request: str) -> str | None:
        rows = self._run("SELECT reply FROM replies WHERE request = ?", request)
        return str(rows[0][0]) if rows else None

    def remember(self, request: str, reply: str) -> None:
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?)", request, reply)

    def _run(self, sql: str, *values: object) -> list[tuple[int | str, ...]]:
        with self._lock, self._database:
            return self._database.execute(sql, values).fetchall()


class ForgetfulLedger(Ledger):
    """For trials, which must be independent: a kept reply would repeat one slip in all of them."""

    def remember(self, request: str, reply: str) -> None:
        pass


def _units(dollars: Decimal) -> int:
    return min(ceil(dollars * _UNITS_A_DOLLAR), 2**62)
