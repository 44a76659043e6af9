"""The local judge's time and memory by the size of the evidence, and its toll on ingest."""

import argparse
import json
import random
import resource
import time
from statistics import median

import load
from harness import jurat_command, send, serving, wait_until

from jurat_judge import Judge

# Spans a request, clients, and spans.
SHAPES = ((512, 8, 60_000), (5, 64, 20_000))
BACKLOG_SPANS = 5_000


def time_by_size(seed: int) -> None:
    chance, judge, start = random.Random(seed), Judge(), time.perf_counter()
    judge.check("It is warm.", ["It is warm."])
    print(f"loading: {time.perf_counter() - start:.1f} s")
    for count in (3, 300, 10_000, 95_000):
        orders = [
            {"id": f"K-{n}", "total": chance.randrange(10**5) / 100, "depot": chance.choice("ABC")}
            for n in range(count)
        ]
        answer = " ".join(
            f"Order {o['id']} came to ${o['total']}." for o in chance.sample(orders, 3)
        )
        evidence, start = json.dumps(orders), time.perf_counter()
        verdict = judge.check(answer, [evidence]).verdict
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(f"{len(evidence):,} characters: {verdict}, {seconds:.2f} s, {peak:.0f} MB")


def ingest(judge: str, size: int, clients: int, spans: int, seed: int) -> tuple[float, float]:
    """The judge is at work on a backlog when the load begins."""
    backlog, earlier = load.build(BACKLOG_SPANS, seed + 1_000_000, time.time_ns(), 512)
    bodies, truth = load.build(spans, seed, time.time_ns(), size)
    with serving(jurat_command(judge), "/healthz") as server:
        send(server, backlog, 1)
        wait_until(lambda: server.get("usage")["total"]["spans"] == earlier.spans)
        wait_until(lambda: judge == "off" or bool(server.get("faithfulness")["judged"]))
        start = time.perf_counter()
        send(server, bodies, clients)
        wait_until(lambda: server.get("usage")["total"]["spans"] == earlier.spans + truth.spans)
        return truth.spans / (time.perf_counter() - start), server.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=303)
    options = parser.parse_args()
    for shape in SHAPES if options.runs else ():
        seeds = range(options.seed, options.seed + options.runs)
        runs = [
            {judge: ingest(judge, *shape, seed) for judge in ("off", "local")} for seed in seeds
        ]
        off, on = (median(run[judge][0] for run in runs) for judge in ("off", "local"))
        print(
            f"{shape[0]} spans a request: {off:,.0f} spans/s with the judge off, {on:,.0f} with it"
            f" on ({on / off:.0%}), at a peak of {max(run['local'][1] for run in runs):,.0f} MB",
            flush=True,
        )
    time_by_size(options.seed)


if __name__ == "__main__":
    main()
