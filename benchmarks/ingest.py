"""Spans a second, from the first request until the totals are right, beside MLflow."""

import argparse
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import load
from harness import all_searchable, jurat_command, send, serving, wait_until

# Spans a request, clients, spans for Jurat, and spans for MLflow, which slows as it fills.
SHAPES = ((512, 8, 100_000, 15_000), (512, 1, 100_000, 15_000), (5, 64, 40_000, 4_000))
MLFLOW_SETTINGS = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}
WARM_UP_SPANS = 200


def measure_jurat(spans: int, size: int, clients: int, seed: int) -> dict[str, float]:
    bodies, truth = load.build(spans, seed, time.time_ns(), size)
    expected = {key: getattr(truth, key) for key in ("spans", "traces", "input_tokens")}
    with serving(jurat_command(), "/healthz") as server:
        start = time.perf_counter()
        send(server, bodies, clients)
        wait_until(lambda: expected.items() <= server.get("usage")["total"].items())
        counted = time.perf_counter() - start
        wait_until(lambda: all_searchable(server))
        searchable = time.perf_counter() - start
        found = server.get(f"traces?q={load.NEEDLE}&limit=1000")["items"]
        if len(found) != truth.needle_traces:
            raise SystemExit(f"search found {len(found)} of {truth.needle_traces} traces")
        time.sleep(15)
        return {
            "spans/s": truth.spans / counted,
            "searchable spans/s": truth.spans / searchable,
            "bytes a span": server.disk_bytes() / truth.spans,
            "peak MB": server.peak_mb,
            "idle % of a core": 100 * server.busy_share(10),
        }


def measure_mlflow(
    program: str, spans: int, size: int, clients: int, seed: int
) -> dict[str, float]:
    """It is timed until it holds every span, and its first, slow requests are not timed."""
    warm_up, warmed = load.build(WARM_UP_SPANS, seed + 1_000_000, time.time_ns(), size)
    bodies, truth = load.build(spans, seed, time.time_ns(), size)

    def command(port: int, folder: Path) -> list[object]:
        store = f"sqlite:///{folder}/mlflow.db"
        where = ["--host", "127.0.0.1", "--port", port]
        return [program, "server", "--workers", 1, *where, "--backend-store-uri", store]

    with serving(command, "/health", os.environ | MLFLOW_SETTINGS) as server:

        def holds_all() -> bool:
            with closing(sqlite3.connect(server.folder / "mlflow.db")) as database:
                [(stored,)] = database.execute("SELECT count(*) FROM spans")
            return bool(stored == warmed.spans + truth.spans)

        send(server, warm_up, 1, x_mlflow_experiment_id="0")
        start = time.perf_counter()
        send(server, bodies, clients, x_mlflow_experiment_id="0")
        wait_until(holds_all)
        seconds = time.perf_counter() - start
        return {"spans/s": truth.spans / seconds, "bytes a span": server.disk_bytes() / truth.spans}


def report(name: str, runs: list[dict[str, float]]) -> float:
    for key in runs[0]:
        values = [run[key] for run in runs]
        print(f"  {name} {key}: {median(values):,.1f} ({min(values):,.1f} to {max(values):,.1f})")
    return median(run["spans/s"] for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlflow", help="the path of the mlflow command; without it, Jurat only")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=101)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    for size, clients, ours, theirs in SHAPES:
        print(f"{size} spans a request, {clients} at a time: median (range)")
        rate = report("Jurat", [measure_jurat(ours, size, clients, s) for s in seeds])
        if options.mlflow:
            program = str(Path(options.mlflow).absolute())
            runs = [measure_mlflow(program, theirs, size, clients, seed) for seed in seeds]
            print(f"  ratio: {rate / report('MLflow', runs):.1f}", flush=True)


if __name__ == "__main__":
    main()
