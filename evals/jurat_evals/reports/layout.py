"""What a report says, and in which order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from jurat.figures import OUTCOME_TITLES, counted, dollars, duration, version_name
from jurat_evals.records import Subject
from jurat_evals.reports.blocks import (
    Block,
    Column,
    Comparison,
    Grid,
    Heading,
    Note,
    Phrase,
    Tone,
    Verdict,
    marked,
    patches,
    shortened,
    words,
)
from jurat_evals.reports.report import CaseReport, Report, SideReport
from jurat_evals.results import CaseOutcome
from jurat_evals.statistics.intervals import Estimate
from jurat_evals.statistics.metrics import RELATIVE, SHARES, Metric, Name
from jurat_evals.statistics.production import LEAST_SESSIONS, ProductionDiff

_OUTCOME_TONES: dict[str | None, Tone] = {
    None: "plain",
    "passed": "good",
    "failed": "bad",
    "no_regression": "good",
    "regression": "bad",
    "could_not_measure": "doubt",
}
# In the order in which they are shown.
_CASE_TONES: dict[CaseOutcome, Tone] = {
    "worse": "bad",
    "failed": "bad",
    "better": "good",
    "flaky": "doubt",
    "unmeasured": "doubt",
    "passed": "good",
    "same": "plain",
}
_FIGURES: dict[Name, tuple[str, Callable[[float], str]]] = {
    "pass_rate": ("Pass rate", "{:.0%}".format),
    "faithfulness": ("Faithfulness", "{:.0%}".format),
    "cost_usd": ("Cost a run", dollars),
    "cache_hit_rate": ("Cache hit rate", "{:.0%}".format),
    "latency_ms": ("Latency", duration),
    "steps": ("Steps", "{:.1f}".format),
}
_MOST_UNRECORDED = 20


def of_run(report: Report, url: str, most_cases: int, *, with_passes: bool = False) -> list[Block]:
    """`url` is the dashboard's, for the links to traces."""
    title = OUTCOME_TITLES[report.outcome] if report.outcome else "Running"
    blocks: list[Block] = [
        Verdict(title, _OUTCOME_TONES[report.outcome], report.reason, _about(report))
    ]
    if any(metric.candidate for metric in report.metrics):
        blocks += [_metrics(report.metrics, report.is_diff), Note(_reach(report))]
    if report.is_diff:
        blocks += [Heading("What changed in the agent")]
        blocks += patches(report.changes) or [Note("Its own files are the same on both sides.")]
    blocks += _unrecorded(report)
    return [*blocks, *_cases(report, url, most_cases, with_passes)]


def of_production(diff: ProductionDiff) -> list[Block]:
    base, candidate = version_name(diff.base), version_name(diff.candidate)
    about = (
        f"{diff.agent}: {base} ({counted(diff.base_traces, 'trace')})"
        f" against {candidate} ({counted(diff.candidate_traces, 'trace')})"
    )
    reason = (
        "The two versions met different requests at different times, so a difference need not be"
        " their doing. This is advice, not a gate."
    )
    grid = _metrics(diff.metrics, is_diff=True)
    grid.rows[0][0] = [Phrase("Runs without error")]
    changes: list[Block] = [Heading("What changed in the agent"), *patches(diff.changes)]
    return [
        Verdict("Observational", "plain", reason, about),
        grid,
        Note(
            "Intervals are 95%, with each session as one observation. Nothing is called better or"
            f" worse until each version has {LEAST_SESSIONS} sessions."
        ),
        *(changes if diff.changes else []),
    ]


def _about(report: Report) -> str:
    versions = " against ".join(map(_subject, reversed(report.subjects.values())))
    spent = "at least " * report.cost_is_lower_bound + dollars(report.cost_usd)
    judging = f" ({dollars(report.judge_cost_usd)} of it judging)" if report.judge_cost_usd else ""
    return (
        f"Suite {report.suite}, agent {report.agent} {versions}."
        f" {counted(len(report.cases), 'case')}, {counted(report.progress.done, 'trial')},"
        f" {spent}{judging}." + (f" Judge: {report.judge}." if report.judge else "")
    )


def _subject(subject: Subject) -> str:
    source = "" if subject.source == "stored" else f" ({subject.source})"
    return version_name(subject.version) + source


def _reach(report: Report) -> str:
    said = "Intervals are 95%, with each case as one observation."
    if report.p_value is None:
        return said
    said += " They allow for other cases like these, while the gate tests these very ones."
    if report.smallest_visible_drop is None:
        return f"{said} This suite is too small to see a general drop, only a broken case."
    return (
        f"{said} The smallest general drop that this suite would see, four times in five, is"
        f" {report.smallest_visible_drop * 100:.0f} points. A broken case is tested apart."
    )


def _metrics(metrics: Sequence[Metric], is_diff: bool) -> Grid:
    rows = []
    for metric in metrics:
        title, write = _FIGURES[metric.name]
        levels = [metric.base, metric.candidate] if is_diff else [metric.candidate]
        row = [[Phrase(title)], *(_estimate(level, write) for level in levels)]
        rows.append([*row, _change(metric)] if is_diff else row)
    return Grid(["", "Base", "Candidate", "Change"] if is_diff else ["", "Result"], rows)


def _estimate(estimate: Estimate | None, write: Callable[[float], str]) -> list[Phrase]:
    if not estimate:
        return [Phrase("not measured", "quiet")]
    return [Phrase(write(estimate.value)), *_interval(estimate, write)]


def _interval(estimate: Estimate, write: Callable[[float], str]) -> list[Phrase]:
    if estimate.low is None or estimate.high is None:
        return []
    return [Phrase(f" ({write(estimate.low)} to {write(estimate.high)})", "quiet")]


def _change(metric: Metric) -> list[Phrase]:
    """The figure itself is shown only when it is more than noise."""
    if not metric.change:
        return []

    def write(value: float) -> str:
        if metric.name in RELATIVE:
            return f"{value:+z.1%}" if abs(value) < 0.1 else f"{value:+.0%}"
        return f"{value * 100:+z.0f} pts" if metric.name in SHARES else f"{value:+z.1f}"

    said = Phrase("too early to say" if metric.is_too_early else "no clear change")
    if metric.direction:
        tone: Tone = "good" if metric.direction == "better" else "bad"
        said = Phrase(f"{write(metric.change.value)}, {metric.direction}", tone)
    return [said, *_interval(metric.change, write)]


def _unrecorded(report: Report) -> Iterator[Block]:
    if (calls := report.unrecorded_calls) is None:
        return
    yield Heading("Frozen evidence")
    if not calls:
        yield Note("Both sides made the same tool calls, and got the same recorded results.")
        return
    yield Note(
        f"Equal calls got equal results. {counted(len(calls), 'call')} had no recording from the"
        " other side, and ran live."
    )
    rows = ((c.side, f"{c.tool} {c.arguments}", f"{c.times:,}") for c in calls[:_MOST_UNRECORDED])
    yield Grid(["Side", "Call", "Times"], [[[Phrase(cell)] for cell in row] for row in rows])


def _cases(report: Report, url: str, most: int, with_passes: bool) -> Iterator[Block]:
    begun = [case for case in report.cases if case.candidate.trials or case.candidate.missing]
    tally = Counter(case.outcome for case in begun)
    counts = (f"{tally[outcome]:,} {outcome}" for outcome in _CASE_TONES if outcome in tally)
    if tally:
        yield Heading(f"Cases: {', '.join(counts)}")
    telling = [case for case in begun if with_passes or case.outcome not in ("same", "passed")]
    telling.sort(key=lambda case: list(_CASE_TONES).index(case.outcome))
    yield from (_comparison(case, url) for case in telling[:most])
    if len(telling) > most:
        yield Note(f"{len(telling) - most:,} more are in the JSON report.")
    if not with_passes and (
        failing := [c for c in begun if c.outcome == "same" and c.base and not c.base.passes]
    ):
        named = (f"{c.id} (base: {shortened(c.base.reason, 100)})" for c in failing if c.base)
        yield Note(f"Failing on both sides: {shortened('; '.join(named), 1000)}")


def _comparison(case: CaseReport, url: str) -> Comparison:
    base, candidate = case.base, case.candidate
    about = case.type.title() + ("" if case.scope == "fail" else f", {case.scope} only")
    tone: Tone | None = (
        "doubt" if case.scope != "fail" and _CASE_TONES[case.outcome] == "bad" else None
    )
    answer = words(candidate.answer or "")
    if base:
        answers = marked(words(base.answer or ""), answer)
        tools = marked(_calls(base), _calls(candidate))
        left = _column("Base", base, answers[0], tools[0], url)
        right = _column("Candidate", candidate, answers[1], tools[1], url)
        about += f". Expected: {shortened(case.expected, 200)}" if case.expected else ""
    else:
        answers = [Phrase(shortened(case.expected))], [Phrase("".join(answer))]
        if case.type == "exact" and case.outcome == "failed":
            answers = marked(words(case.expected), answer)
        unwritten = "Whatever the evidence supports." if case.type == "faithful" else "Any answer."
        left = Column("Expected", answers[0] if case.expected else [Phrase(unwritten, "quiet")])
        right = _column("Actual", candidate, answers[1], list(map(Phrase, _calls(candidate))), url)
    outcome = Phrase(case.outcome, tone or _CASE_TONES[case.outcome])
    return Comparison(case.id, outcome, about, shortened(case.prompt, 1000), left, right)


def _calls(side: SideReport) -> list[str]:
    return [f"{use.tool} {shortened(use.arguments, 120)}\n" for use in side.tools[:30]]


def _column(
    title: str, side: SideReport, answer: list[Phrase], tools: list[Phrase], url: str
) -> Column:
    missing = f", {side.missing} with no result" if side.missing else ""
    score = "" if side.score is None else f" Score {side.score:.2f}."
    return Column(
        f"{title}: {side.passes} of {side.trials} passed{missing}",
        answer if side.answer else [Phrase("No answer.", "quiet")],
        tools,
        shortened(side.reason + score, 600).strip(),
        f"{url}/ui/trace?id={side.trace_id}" if side.trace_id else "",
    )
