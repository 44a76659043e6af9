"""Two weeks of made-up history, so that the charts have something to show.

Each run really happens, in a moment. Its spans are then moved to their day, and slowed down.
"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from jurat.claude import Claude
from jurat.recording import AgentRun, Recorder
from jurat_server.demo.script import DIGEST_PROMPTS, SCENES, TRIALS

DAYS = 14
# Counted back from now.
SUPPORT_EDITED = 5
_DIGEST_GAINED_A_CLOCK = 3
_SUPPORT_RUNS_A_DAY = 5
_DAY_NS = 86_400 * 10**9
_SLOWED = 90
_PRODUCTS = "\n".join(
    f"Product {number}: a {colour} {thing}. Reorder it below {10 + number % 7 * 5} units."
    for number, (colour, thing) in enumerate(
        (colour, thing)
        for colour in "white black red green blue grey copper oak linen glass".split()
        for thing in "lamp kettle blanket vase clock mirror rug shelf tray bowl jug stool".split()
    )
)


class Visit(NamedTuple):
    days_ago: float
    prompt: str
    session: str
    user: str


def support_visits() -> Iterator[Visit]:
    """Oldest first."""
    random = Random(7)
    # The other scenes are each there once, to be looked at.
    prompts = [scene["prompt"] for scene in (*TRIALS, *SCENES[2:4])]
    for day in reversed(range(DAYS)):
        times = sorted(day + random.uniform(0.02, 0.98) for _ in range(_SUPPORT_RUNS_A_DAY))
        for number, days_ago in enumerate(reversed(times)):
            user = f"account-{random.randrange(4100, 4130)}"
            yield Visit(days_ago, random.choice(prompts), f"chat-{day:02}{number}", user)


async def write_digest(claude: Claude, recorder: Recorder, days_ago: int) -> None:
    """An app that is not ours. Its second version puts the time at the top of its prompt."""
    has_clock = days_ago < _DIGEST_GAINED_A_CLOCK
    history: list[dict[str, object]] = []
    with AgentRun(recorder, "stock-digest", "1.5" if has_clock else "1.4") as run:
        run.set_input(DIGEST_PROMPTS[0])
        for step, prompt in enumerate(DIGEST_PROMPTS):
            now = datetime.fromtimestamp(time.time() - days_ago * 86_400 + step, UTC)
            clock = f"The time is {now:%Y-%m-%d %H:%M:%S}.\n" if has_clock else ""
            system = f"You write the shop's daily stock digest.\n{clock}{_PRODUCTS}"
            history.append({"role": "user", "content": [{"type": "text", "text": prompt}]})
            reply = await claude.reply(
                model="claude-sonnet-5-6",
                max_tokens=1024,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                messages=history,
            )
            history.append({"role": "assistant", "content": reply.content})
        run.set_output(reply)


def moved(body: bytes, days_ago: float) -> bytes:
    request = ExportTraceServiceRequest.FromString(body)
    spans = [s for r in request.resource_spans for scope in r.scope_spans for s in scope.spans]
    start = min(span.start_time_unix_nano for span in spans)
    then = start - int(days_ago * _DAY_NS)
    # Varied, so that the machine's own drift does not show as a change between versions.
    slowed = round(_SLOWED * Random(days_ago).lognormvariate(0, 0.35))
    for span in spans:
        span.start_time_unix_nano = then + (span.start_time_unix_nano - start) * slowed
        span.end_time_unix_nano = then + (span.end_time_unix_nano - start) * slowed
    return request.SerializeToString()
