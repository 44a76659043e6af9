"""`jurat run`."""

import asyncio
import sys
from contextlib import redirect_stdout

from jurat import claude
from jurat.errors import UsageError
from jurat.figures import cost
from jurat_runtime.loop import AgentLoop
from jurat_runtime.runs import Run, recorded
from jurat_runtime.tools.files import FileTools
from jurat_runtime.tools.toolbox import Toolbox
from jurat_runtime.workspace.agents import load_agent
from jurat_runtime.workspace.prices import load_prices
from jurat_server.cli import output
from jurat_server.client import connect
from jurat_server.data_directory import DataDirectory
from jurat_server.launcher import INTERRUPTED
from jurat_server.settings import Places
from jurat_server.state.state import State


def run_agent(
    places: Places, name: str, prompt: str, session: str, user: str, project: str, as_json: bool
) -> None:
    if not prompt.strip():
        raise UsageError("The prompt is empty: say what the agent should do.")
    agent = load_agent(places.workspace, name)
    if agent.is_outside:
        raise UsageError(f"{agent.name} is an outside agent, which only evals can run.")
    # A broken price file should stop the run before it has cost anything.
    load_prices(places.workspace)
    # Tools are the user's code, and may print.
    with redirect_stdout(sys.stderr):
        toolbox = Toolbox(agent, places.workspace, FileTools(places.workspace, places.data))
        client = claude.connect()
        for note in (*agent.notes, *toolbox.notes):
            output.tell(note)
        directory = DataDirectory(places.data)
        agent = State(directory).versions.numbered(places.workspace, agent)
        outbox = directory.outbox
        recorder = outbox.recorder(project)
        loop = AgentLoop(agent, toolbox.tools, client, recorder)

        async def converse() -> Run:
            async with client:
                return await recorded(
                    agent, loop, recorder, prompt, session=session or None, user=user or None
                )

        run = asyncio.run(converse())

    fields = {"trace_id": run.trace_id, "status": run.status, "answer": run.answer, "usage": None}
    fields["error"] = str(run.problem) if run.problem else None
    try:
        with connect(places) as api:
            outbox.deliver(api.send_otlp)
            usage = fields["usage"] = api.get("usage", trace_id=run.trace_id)["total"]
    finally:
        # The answer is paid for, so it is shown even if the store cannot be reached.
        if as_json or run.answer:
            output.result(as_json, fields, run.answer or "")
    if run.problem:
        output.tell(str(run.problem))
        sys.exit(INTERRUPTED if run.status == "cancelled" else run.problem.exit_code)
    where = f"{api.url}/ui/trace?id=" if api.outlives_command else "trace "
    output.tell(
        f"{usage['model_calls']} model calls, {usage['input_tokens']:,} tokens in"
        f" ({usage['cache_read_tokens']:,} from the cache), {usage['output_tokens']:,} out,"
        f" {cost(usage)}; {where}{run.trace_id}"
    )
