"""The commands' names, options and help."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jurat.errors import UsageError
from jurat_server.cli import eval_commands
from jurat_server.cli.options import AsJson, ClaudeModel, Data, Project, Workspace
from jurat_server.settings import BackendName, Judging, Places, Serving

app = typer.Typer(
    help="What your LLM agents did, why it cost that, and whether their answers rest on evidence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(eval_commands.commands)


class Backend(StrEnum):
    LOCAL = "local"
    CLAUDE = "claude"
    OFF = "off"


_NAMES: dict[Backend, BackendName | None] = {
    Backend.LOCAL: "local",
    Backend.CLAUDE: "claude",
    Backend.OFF: None,
}

Host = Annotated[str, Option(envvar="JURAT_HOST", help="A loopback address.")]
Port = Annotated[
    int, Option(envvar="JURAT_PORT", min=0, max=65535, help="OTLP, API and dashboard.")
]
GrpcPort = Annotated[
    int, Option(envvar="JURAT_GRPC_PORT", min=0, max=65535, help="OTLP over gRPC; 0 is off.")
]
JudgeChoice = Annotated[
    Backend,
    Option(envvar="JURAT_JUDGE", case_sensitive=False, help="Claude sends content out, and costs."),
]
JudgeSample = Annotated[
    float, Option(envvar="JURAT_JUDGE_SAMPLE", help="The share of traces to judge, from 0 to 1.")
]
JudgeBudget = Annotated[
    float,
    Option(envvar="JURAT_JUDGE_BUDGET", help="Dollars that the Claude judge may spend a day."),
]


@app.command()
def demo(
    workspace: Annotated[
        Path | None, Option(envvar="JURAT_WORKSPACE", help="An empty folder to use, and keep.")
    ] = None,
    data: Data = None,
    host: Host = "127.0.0.1",
    port: Port = 4318,
    grpc_port: GrpcPort = 0,
    judge: JudgeChoice = Backend.LOCAL,
    as_json: AsJson = False,
) -> None:
    """Run example agents against a scripted model, and serve the result. Needs no key."""
    from jurat_server.cli.demo import show_demo

    if judge == Backend.CLAUDE:
        raise UsageError("The demo spends nothing: use --judge local or off.")
    serving = Serving(host, port, grpc_port, Judging(_NAMES[judge]), dashboard=True)
    show_demo(workspace, data, serving, as_json)


@app.command()
def serve(
    workspace: Workspace = Path(),
    data: Data = None,
    host: Host = "127.0.0.1",
    port: Port = 4318,
    grpc_port: GrpcPort = 4317,
    judge: JudgeChoice = Backend.LOCAL,
    judge_sample: JudgeSample = Judging.sample,
    judge_budget: JudgeBudget = Judging.daily_budget_usd,
    claude_model: ClaudeModel = Judging.claude_model,
    as_json: AsJson = False,
) -> None:
    """Take OTLP, judge the traces, and serve the API and the dashboard."""
    places = Places.of(workspace, data)
    judging = Judging(_NAMES[judge], judge_sample, claude_model, judge_budget)
    serving = Serving(host, port, grpc_port, judging, dashboard=True)
    from jurat_server.cli.serve import serve_until_stopped

    serve_until_stopped(places, serving, as_json)


@app.command()
def run(
    agent: Annotated[str, Argument(help="An agent in .agents/agents/.")],
    prompt: Annotated[str, Argument(help="What to ask it.")],
    session: Annotated[
        str, Option(envvar="JURAT_SESSION", help="A session to file it under.")
    ] = "",
    user: Annotated[str, Option(envvar="JURAT_USER", help="Whom the run is for.")] = "",
    project: Project = "",
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Run an agent once, and store its trace."""
    from jurat_server.cli.run import run_agent

    run_agent(Places.of(workspace, data), agent, prompt, session, user, project, as_json)


@app.command()
def judge(
    file: Annotated[
        Path | None, Argument(help="JSON Lines, with id, answer and evidence in each row.")
    ] = None,
    trace: Annotated[str, Option(envvar="JURAT_TRACE", help="A trace to judge again.")] = "",
    backend: Annotated[
        Backend, Option(envvar="JURAT_BACKEND", case_sensitive=False, metavar="local|claude")
    ] = Backend.LOCAL,
    judge_budget: JudgeBudget = Judging.daily_budget_usd,
    claude_model: ClaudeModel = Judging.claude_model,
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Check answers against their evidence, claim by claim."""
    if not (name := _NAMES[backend]) or bool(file) == bool(trace):
        raise UsageError("Give either a FILE or --trace ID, with --backend local or claude.")
    from jurat_server.cli.judge import judge_file, judge_trace
    from jurat_server.judges import Judges

    places = Places.of(workspace, data)
    judges = Judges(places, Judging(name, 1, claude_model, judge_budget), foreground=True)
    if file:
        judge_file(judges.of(name), file, as_json)
    else:
        judge_trace(judges.of(name), places, trace, as_json)


@app.command("import")
def import_(
    paths: Annotated[list[Path], Argument(help="OTLP files (.pb, .json, .jsonl, .gz) or folders.")],
    project: Project = "",
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Store the spans and log records in OTLP files."""
    from jurat_server.cli.transfer import import_files

    import_files(Places.of(workspace, data), paths, project, as_json)


@app.command()
def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    trace: Annotated[
        list[str] | None, Option(envvar="JURAT_TRACE", help="Only this trace; may repeat.")
    ] = None,
    workspace: Workspace = Path(),
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Write the stored spans and log records, as they arrived, to OTLP files."""
    from jurat_server.cli.transfer import export_files

    export_files(Places.of(workspace, data), folder, trace or [], as_json)


@app.command()
def rebuild(workspace: Workspace = Path(), data: Data = None, as_json: AsJson = False) -> None:
    """Settle and price every stored trace afresh, after a new price or an upgrade."""
    from jurat_server.cli.rebuild import rebuild_history

    rebuild_history(Places.of(workspace, data), as_json)
