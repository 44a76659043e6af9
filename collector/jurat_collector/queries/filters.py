"""Which traces a query is about, as SQL with bound parameters."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from jurat import trial_ids
from jurat_collector import search_text
from jurat_collector.cache.misses import Cause
from jurat_collector.settling.settle import TraceStatus

TraceId = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{32}$"), AfterValidator(str.lower)]
Verdict = Literal[
    "faithful", "unfaithful", "uncertain", "no_claims", "no_evidence", "unscored", "unjudged"
]
RunId = Annotated[str, StringConstraints(pattern=trial_ids.RUN_ID_PATTERN)]
_Amount = Annotated[float | None, Field(ge=0, lt=1e12)]

COST = "arraySum(`calls.cost`)"
DURATION_MS = "(end_ns - start_ns) / 1e6"
_FAILED_TOOLS = "arrayFilter((name, failed) -> failed, `tool_calls.name`, `tool_calls.failed`)"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_NS = 2**63 - 1


class TraceFilter(BaseModel):
    """A filter that is given several times matches any of its values."""

    model_config = ConfigDict(extra="forbid", populate_by_name=True)

    since: datetime | None = Field(None, alias="from", description="Inclusive. UTC if no zone.")
    until: datetime | None = Field(None, alias="to", description="Exclusive.")
    running: bool = Field(
        False, description="Also those that began earlier and ran into the range."
    )
    q: str = Field(
        "",
        max_length=search_text.MOST_QUERY_CHARACTERS,
        description='Words and "quoted phrases", all required.',
    )
    trace_id: list[TraceId] = []
    project: list[str] = []
    agent: list[str] = []
    version: list[str] = []
    session: list[str] = []
    user: list[str] = []
    model: list[str] = []
    tool: list[str] = []
    status: list[TraceStatus] = []
    verdict: list[Verdict] = []
    cache_cause: list[Cause] = []
    failed_tool: list[str] = []
    trials: Literal["exclude", "include", "only"] | None = Field(
        None, description="Evals' traces. Left out, unless they are asked for by id or `eval_run`."
    )
    eval_run: RunId | None = None
    min_cost_usd: _Amount = None
    max_cost_usd: _Amount = None
    min_duration_ms: _Amount = None
    max_duration_ms: _Amount = None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form or a script sends the fields that were left empty too."""
        return {key: value for key, value in given.items() if value not in ("", [""])}


class Conditions:
    """The SQL for a filter, over the `traces` table."""

    def __init__(self, wanted: TraceFilter) -> None:
        self.parameters: dict[str, Any] = {
            "since": nanoseconds(wanted.since) if wanted.since else 0,
            "until": nanoseconds(wanted.until) if wanted.until else _LAST_NS,
        }
        self._takes_running = wanted.running
        self._clauses = ["NOT withdrawn"]
        for column in ("project", "agent", "version", "session", "user"):
            if values := getattr(wanted, column):
                self.add(f"{column} IN {self.bind(values, 'Array(String)')}")
        if wanted.trace_id:
            self.add(f"trace_id IN {self.bind(wanted.trace_id, 'Array(FixedString(32))')}")
        if wanted.status:
            self.add(f"toString(status) IN {self.bind(wanted.status, 'Array(String)')}")
        if wanted.cache_cause:
            self.add(
                "(session, trace_id) IN (SELECT session, trace_id FROM cache_misses FINAL"
                f" WHERE hasAny(`misses.cause`, {self.bind(wanted.cache_cause, 'Array(String)')}))"
            )
        for column, values in (
            ("`calls.model`", wanted.model),
            ("arrayConcat(tools, `tool_calls.name`)", wanted.tool),
            (_FAILED_TOOLS, wanted.failed_tool),
        ):
            if values:
                self.add(f"hasAny({column}, {self.bind(values, 'Array(String)')})")
        for comparison, bound in (
            (f"toFloat64({COST}) + 1e-15 >=", wanted.min_cost_usd),
            (f"toFloat64({COST}) - 1e-15 <=", wanted.max_cost_usd),
            (f"{DURATION_MS} >=", wanted.min_duration_ms),
            (f"{DURATION_MS} <=", wanted.max_duration_ms),
        ):
            if bound is not None:
                self.add(f"{comparison} {self.bind(bound, 'Float64')}")
        self._add_trials(wanted)
        if wanted.verdict:
            self._add_verdicts(wanted.verdict)
        if wanted.q.strip():
            self._add_search(wanted.q)

    @property
    def started_in_range(self) -> str:
        if self._takes_running:
            return self.active_in_range
        return f"{self.at_any_time} AND start_ns >= {{since:Int64}} AND start_ns < {{until:Int64}}"

    @property
    def active_in_range(self) -> str:
        return f"{self.at_any_time} AND end_ns >= {{since:Int64}} AND start_ns < {{until:Int64}}"

    @property
    def at_any_time(self) -> str:
        return " AND ".join(self._clauses)

    def with_verdicts(self, columns: str) -> str:
        """The traces that started in the range, each with its `verdict` and `score`."""
        columns += "" if columns == "*" else ", trace_id, fingerprint"
        return (
            f"(SELECT {columns} FROM traces FINAL WHERE {self.started_in_range}) AS chosen"
            " LEFT JOIN (SELECT trace_id, fingerprint, verdict, score FROM judgements FINAL)"
            " AS judged USING (trace_id, fingerprint)"
        )

    def add(self, clause: str) -> None:
        self._clauses.append(f"({clause})")

    def bind(self, value: object, sql_type: str) -> str:
        name = f"p{len(self.parameters)}"
        self.parameters[name] = value
        return f"{{{name}:{sql_type}}}"

    def _add_trials(self, wanted: TraceFilter) -> None:
        is_trial = f"startsWith(trace_id, '{trial_ids.MARK}{wanted.eval_run or ''}')"
        by_id = wanted.trace_id or trial_ids.run_of(wanted.q.strip().lower())
        if wanted.eval_run or wanted.trials == "only":
            self.add(is_trial)
        elif wanted.trials == "exclude" or not (wanted.trials or by_id):
            self.add(f"NOT {is_trial}")

    def _add_verdicts(self, verdicts: list[Verdict]) -> None:
        judged = "(trace_id, fingerprint) IN (SELECT trace_id, fingerprint FROM judgements FINAL"
        clause = f"{judged} WHERE verdict IN {self.bind(verdicts, 'Array(String)')})"
        self.add(f"{clause} OR NOT {judged})" if "unjudged" in verdicts else clause)

    def _add_search(self, query: str) -> None:
        if re.fullmatch("[0-9a-f]{32}", query := query.strip().lower()):
            self.add(f"trace_id = {self.bind(query, 'String')} OR {self._holds(query, [query])}")
        else:
            terms = search_text.terms(query)
            self.add(" AND ".join(self._holds(*term) for term in terms) or "0")

    def _holds(self, term: str, words: list[str]) -> str:
        tests = [f"hasAllTokens(text, {self.bind(words, 'Array(String)')})"] if words else []
        # The index knows words. Only the text itself can show that they stand together.
        if words != [term]:
            tests.append(f"position(text, {self.bind(term, 'String')}) > 0")
        return f"trace_id IN (SELECT trace_id FROM trace_texts WHERE {' AND '.join(tests)})"


def nanoseconds(moment: datetime) -> int:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return max(0, min((aware - _EPOCH) // timedelta(microseconds=1) * 1000, _LAST_NS))


def moment(time_ns: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time_ns // 1000)
