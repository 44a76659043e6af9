"""The names, options and help of the commands for evals and versions."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from jurat.defaults import CLAUDE_MODEL
from jurat.errors import UsageError
from jurat_server.cli.options import AsJson, ClaudeModel, Data, Project, Workspace
from jurat_server.evals.options import EvalOptions
from jurat_server.settings import Places

commands = typer.Typer()

# Options whose fields in EvalOptions are named otherwise.
_FIELDS = {
    "max_cost": "max_cost_usd",
    "timeout": "timeout_seconds",
    "span_wait": "span_wait_seconds",
}


class Scoring(StrEnum):
    AUTO = "auto"
    LOCAL = "local"
    CLAUDE = "claude"
    OFF = "off"


Suite = Annotated[str, Argument(help="A suite in .agents/evals/, or the path of its file.")]
AgentName = Annotated[str, Argument(help="The agent's name.")]
Agent = Annotated[str, Option(envvar="JURAT_AGENT", help="In place of the suite's own agents.")]
Cases = Annotated[
    list[str] | None, Option("--case", envvar="JURAT_CASE", help="Only this case; may repeat.")
]
Concurrency = Annotated[int, Option(envvar="JURAT_CONCURRENCY", help="The most trials at once.")]
MaxCost = Annotated[
    float | None, Option(envvar="JURAT_MAX_COST", help="Stop before spending more dollars.")
]
Timeout = Annotated[float, Option(envvar="JURAT_TIMEOUT", help="Seconds that a trial may take.")]
Judge = Annotated[
    Scoring,
    Option(
        envvar="JURAT_EVAL_JUDGE",
        case_sensitive=False,
        help="Who scores Near and Faithful cases. auto is Claude if the agent uses Claude.",
    ),
]
Faithfulness = Annotated[
    bool, Option(envvar="JURAT_FAITHFULNESS", help="Judge every answer locally, for the report.")
]
TrustTools = Annotated[
    bool,
    Option(
        "--trust-tools",
        envvar="JURAT_TRUST_TOOLS",
        help="Let Python tools change the workspace and run commands.",
    ),
]
Resume = Annotated[
    bool, Option("--resume", envvar="JURAT_RESUME", help="Go on with the last run of this command.")
]
Reports = Annotated[
    list[Path] | None,
    Option(envvar="JURAT_REPORT", help="Write a .json, .md, .html or JUnit .xml file; may repeat."),
]
SpanPort = Annotated[
    int,
    Option(
        envvar="JURAT_PORT", min=0, max=65535, help="For an HTTP agent's spans, with no server."
    ),
]
SpanWait = Annotated[
    float, Option(envvar="JURAT_SPAN_WAIT", help="Seconds to wait for an HTTP agent's spans.")
]
Yes = Annotated[bool, Option("--yes", envvar="JURAT_YES", help="Accept the cost without asking.")]


@commands.command("eval")
def eval_(
    suite: Suite,
    agent: Agent = "",
    candidate: Annotated[
        str, Option(envvar="JURAT_CANDIDATE", help="A git ref or stored version.")
    ] = "",
    case: Cases = None,
    trials: Annotated[int, Option(envvar="JURAT_TRIALS", help="Trials of each case.")] = 1,
    concurrency: Concurrency = EvalOptions.concurrency,
    max_cost: MaxCost = None,
    timeout: Timeout = EvalOptions.timeout_seconds,
    judge: Judge = Scoring.AUTO,
    claude_model: ClaudeModel = CLAUDE_MODEL,
    faithfulness: Faithfulness = False,
    trust_tools: TrustTools = False,
    resume: Resume = False,
    report: Reports = None,
    port: SpanPort = EvalOptions.port,
    span_wait: SpanWait = EvalOptions.span_wait_seconds,
    project: Project = "",
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Run a suite against an agent."""
    _run(**locals(), base=None, frozen=False)


@commands.command()
def diff(
    suite: Suite,
    base: Annotated[
        str, Option(envvar="JURAT_BASE", help="A git ref, a stored version, or an agent's URL.")
    ],
    candidate: Annotated[
        str, Option(envvar="JURAT_CANDIDATE", help="In place of the working copy.")
    ] = "",
    agent: Agent = "",
    case: Cases = None,
    trials: Annotated[
        int | None,
        Option(envvar="JURAT_TRIALS", help="Trials of each case a side: 3, or 5 under 30 cases."),
    ] = None,
    frozen: Annotated[
        bool, Option("--frozen", envvar="JURAT_FROZEN", help="Equal tool calls get equal results.")
    ] = False,
    concurrency: Concurrency = EvalOptions.concurrency,
    max_cost: MaxCost = None,
    timeout: Timeout = EvalOptions.timeout_seconds,
    judge: Judge = Scoring.AUTO,
    claude_model: ClaudeModel = CLAUDE_MODEL,
    faithfulness: Faithfulness = True,
    trust_tools: TrustTools = False,
    resume: Resume = False,
    report: Reports = None,
    port: SpanPort = EvalOptions.port,
    span_wait: SpanWait = EvalOptions.span_wait_seconds,
    project: Project = "",
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Run a suite on two versions of an agent together, and fail if the new one is worse."""
    _run(**locals())


def _run(
    workspace: Path,
    data: Path | None,
    report: list[Path] | None,
    as_json: bool,
    **given: Any,
) -> None:
    given["cases"], given["judge"] = tuple(given.pop("case") or ()), str(given["judge"])
    options = EvalOptions(**{_FIELDS.get(name, name): value for name, value in given.items()})
    places = Places.of(workspace, data)
    from jurat_server.cli.evals import run_suite

    run_suite(places, options, report or [], as_json)


@commands.command()
def compare(
    agent: AgentName,
    base: Annotated[str, Argument(help="A version, as its spans name it.")],
    candidate: Annotated[str, Argument(help="Another.")],
    since: Annotated[str, Option("--from", envvar="JURAT_FROM", help="ISO 8601; UTC.")] = "",
    until: Annotated[str, Option("--to", envvar="JURAT_TO", help="Exclusive.")] = "",
    project: Annotated[str, Option(envvar="JURAT_PROJECT", help="Only this project.")] = "",
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Compare two versions' live traffic, from any sender. It is advice, not a gate."""
    from jurat_server.cli.versions import compare_traffic

    wanted = {"agent": agent, "base": base, "candidate": candidate, "project": project}
    compare_traffic(Places.of(workspace, data), wanted | {"from": since, "to": until}, as_json)


@commands.command()
def versions(
    agent: AgentName,
    compare: Annotated[
        str, Option(envvar="JURAT_COMPARE", help="Show what changed since this version.")
    ] = "",
    to: Annotated[str, Option(envvar="JURAT_TO", help="With --compare: up to this one.")] = "",
    restore: Annotated[
        str, Option(envvar="JURAT_RESTORE", help="Write this version's files back.")
    ] = "",
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """List an agent's versions, compare their text, or restore one."""
    from jurat_server.cli.versions import compare_text, list_versions, restore_version

    places = Places.of(workspace, data)
    if compare and restore:
        raise UsageError("Give either --compare or --restore.")
    if restore:
        restore_version(places, agent, restore, as_json)
    elif compare:
        compare_text(places, agent, compare, to, as_json)
    else:
        list_versions(places, agent, as_json)


@commands.command()
def add_case(
    suite: Annotated[str, Argument(help="A suite, which is created if there is none.")],
    trace: Annotated[str, Argument(help="A trace's id.")],
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Turn a trace into a case."""
    from jurat_server.cli import authoring

    authoring.add_case(Places.of(workspace, data), suite, trace, as_json)


@commands.command()
def draft(
    suite: Annotated[str, Argument(help="A suite, which is created if there is none.")],
    agent: Agent = "",
    count: Annotated[int, Option(envvar="JURAT_COUNT", help="How many cases.")] = 10,
    claude_model: ClaudeModel = CLAUDE_MODEL,
    yes: Yes = False,
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Have Claude draft cases: typical ones, edge cases, and requests to decline."""
    from jurat_server.cli.authoring import draft_cases

    draft_cases(Places.of(workspace, data), suite, agent, count, claude_model, yes, as_json)


@commands.command()
def refine(
    suite: Annotated[str, Argument(help="A suite whose last run had failures.")],
    agent: Agent = "",
    claude_model: ClaudeModel = CLAUDE_MODEL,
    yes: Yes = False,
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Have Claude propose instructions that mend the failed cases. No file is changed."""
    from jurat_server.cli.authoring import refine_instructions

    refine_instructions(Places.of(workspace, data), suite, agent, claude_model, yes, as_json)
