"""The time of each read, page and command as the store grows."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import load
from harness import JURAT, Server, all_searchable, jurat_command, send, serving, wait_until
from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.spans import Trace, conversation, said

CHUNK_SPANS = 100_000
TURNS = 7


def fill(server: Server, spans: int, seed: int) -> float:
    """Returns the last chunk's spans a second. Making the load is not timed."""
    rate = 0.0
    while (stored := server.get("usage")["total"]["spans"]) < spans:
        size = min(CHUNK_SPANS, spans - stored)
        bodies, truth = load.build(size, seed + stored, time.time_ns())
        start, target = time.perf_counter(), stored + truth.spans
        send(server, bodies, 8)
        wait_until(lambda: server.get("usage")["total"]["spans"] == target)  # noqa: B023
        rate = truth.spans / (time.perf_counter() - start)
        wait_until(partial(all_searchable, server))
    return rate


def milliseconds(work: Callable[[int], object], turns: int = TURNS) -> int:
    def timed(turn: int) -> float:
        start = time.perf_counter()
        work(turn)
        return time.perf_counter() - start

    return round(1000 * median(map(timed, range(turns))))


def api_times(server: Server, ids: list[str]) -> dict[str, int]:
    # Each turn differs from the last, so that no cached reply can serve it.
    paths: dict[str, Callable[[int], str]] = {
        "list": lambda turn: f"traces?limit={50 + turn}",
        "filtered list": lambda turn: f"traces?model=gpt-4o&min_cost_usd=0.02{turn}",
        "one trace": lambda turn: f"traces/{ids[turn]}",
        "cost by day and model": lambda turn: f"usage?group_by=day,model&from=2020-01-0{turn + 1}",
        "rare word": lambda turn: f"traces?limit={50 + turn}&q={load.NEEDLE}",
        "common word": lambda turn: f"traces?limit={50 + turn}&q=invoice",
        "common phrase": lambda turn: f"traces?limit={50 + turn}&q=%22had+not+arrived%22",
        "sessions": lambda turn: f"sessions?limit={50 + turn}",
        "overview": lambda turn: f"overview?from=2020-01-0{turn + 1}",
        "costliest": lambda turn: f"traces?sort=cost&limit={50 + turn}",
        "costs by session": lambda turn: f"costs?by=session&limit={50 + turn}",
        "cache misses": lambda turn: f"cache-misses?from=2020-01-0{turn + 1}",
        "tools": lambda turn: f"tools?from=2020-01-0{turn + 1}",
        "latency by agent": lambda turn: f"latency?group_by=agent&from=2020-01-0{turn + 1}",
    }
    return {name: milliseconds(lambda t, p=path: server.get(p(t))) for name, path in paths.items()}


def large_traces(server: Server) -> tuple[str, str]:
    """One of 5,000 spans, and one with a 5 MB tool result."""
    wide = Trace(time.time_ns())
    root = wide.agent(at=(0, 5000))
    for n in range(2500):
        history = [said("user", f"Step {n}")]
        wide.chat(
            given=history, made=[said("assistant", f"Done {n}")], parent=root, at=(2 * n, 2 * n + 1)
        )
        wide.tool("look_up", f"Result {n}", parent=root, at=(2 * n + 1, 2 * n + 2))
    rows = [{"id": n, "text": f"Row {n} of the ledger is settled."} for n in range(90_000)]
    long = conversation("Is it settled?", json.dumps(rows), "It is.", start_ns=time.time_ns())
    send(server, [wide.body(), long.body()], 1)
    return wide.id, long.id


def page_times(server: Server, ids: list[str]) -> dict[str, int]:
    """Until the last part of the page is drawn."""
    wide, long = large_traces(server)
    session = server.get("sessions?limit=1")["items"][0]["session"]
    pages = {
        "home": ("?period=Last+30+days", ".panel"),
        "traces": ("traces", "tbody tr"),
        "search": ("traces?q=invoice", "tbody tr"),
        "sessions": ("sessions", "tbody tr"),
        "session": (f"session?id={session}", ".turn"),
        "tools": ("tools", "tbody tr"),
        "costs": ("costs?group=session", "a.preview"),
        "agents": ("agents", "tbody tr"),
        "judge": ("judge", ".figures"),
        "trace": (f"trace?id={ids[0]}", ".detail"),
        "5,000 spans": (f"trace?id={wide}", "body:has(.detail) .span.chosen"),
        "5 MB result": (f"trace?id={long}", "body:has(.detail) .evidence"),
    }
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        tab = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page()

        def visit(address: str, sign: str, _: int) -> None:
            tab.goto(f"{server.url}/ui/{address}")
            tab.wait_for_selector(sign)

        return {name: milliseconds(partial(visit, *page), 3) for name, page in pages.items()}


def command_times(server: Server) -> dict[str, int]:
    def run(*arguments: str) -> int:
        call = partial(subprocess.run, cwd=server.folder, check=True, capture_output=True)
        return milliseconds(lambda _: call([JURAT, *arguments]), 1)

    times = {
        "--help": run("--help"),
        "export": run("export", "out"),
        "import": run("import", "out"),
    }
    shutil.rmtree(server.folder / "out")
    return times | {"rebuild": run("rebuild")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2_000, 100_000, 2_000_000])
    parser.add_argument("--seed", type=int, default=202)
    parser.add_argument("--commands-up-to", type=int, default=100_000)
    options = parser.parse_args()
    with serving(jurat_command(), "/healthz") as server:
        for size in options.sizes:
            rate = fill(server, size, options.seed)
            time.sleep(10)
            ids = [item["trace_id"] for item in server.get(f"traces?limit={TURNS}")["items"]]
            print(
                f"{size:,} spans: {rate:,.0f} spans/s, {server.disk_bytes() / size:.0f} bytes each"
            )
            print("  API ms:", api_times(server, ids))
            if shutil.which("chromium"):
                print("  page ms:", page_times(server, ids))
            if size <= options.commands_up_to:
                print("  command ms:", command_times(server))
            print(f"  peak so far: {server.peak_mb:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
