"""Requests at and past each stated limit. Fails if one takes too much time or memory."""

import gzip
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import load
from harness import Server, all_searchable, jurat_command, serving, wait_until
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from jurat_collector import limits
from jurat_collector.otlp import envelope

MOST_SECONDS = 20
MOST_MB = 1500
MIB = limits.MIB
PROTOBUF = {"Content_Type": "application/x-protobuf"}
JSON = {"Content_Type": "application/json"}
GZIP = PROTOBUF | {"Content_Encoding": "gzip"}
CHAT: dict[str, str | int] = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 9}


def span(attributes: load.Attributes, trace_id: bytes = b"", parent: bytes = b"") -> Span:
    return Span(
        trace_id=trace_id or os.urandom(16),
        span_id=os.urandom(8),
        parent_span_id=parent,
        start_time_unix_nano=time.time_ns(),
        attributes=load.key_values(attributes),
    )


def field(number: int, content: bytes) -> bytes:
    return envelope.varint(number << 3 | 2) + envelope.varint(len(content)) + content


def with_raw(extra: bytes) -> bytes:
    return field(1, field(2, field(2, span({}).SerializeToString() + extra)))


def nested(depth: int) -> bytes:
    value = b""
    for _ in range(depth):
        value = field(5, field(1, value))
    return with_raw(field(9, field(2, value)))


def one_trace(spans: int, *, chained: bool) -> bytes:
    made = [span(CHAT, b"t" * 16)]
    for _ in range(spans - 1):
        made.append(span(CHAT, b"t" * 16, made[-1 if chained else 0].span_id))
    return load.encode(made)


def long_history(calls: int) -> bytes:
    history = [load.text_message("user", os.urandom(200).hex()) for _ in range(calls)]
    prompts = (json.dumps(history[: n + 1]) for n in range(calls))
    return load.encode([span(CHAT | {"gen_ai.input.messages": p}, b"h" * 16) for p in prompts])


def prompt_of(text: str) -> bytes:
    return load.encode([span(CHAT | {"gen_ai.input.messages": text})])


def text_result() -> bytes:
    prose = "".join(f"word{n} " for n in range(2_600_000))
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": prose}
    return load.encode([span(tool)])


CASES: dict[str, tuple[Callable[[], bytes], dict[str, str], int]] = {
    "a body of 63 MiB": (lambda: b"".join(load.build(20_400, 1, time.time_ns())[0]), PROTOBUF, 1),
    "twelve such bodies at once": (
        lambda: b"".join(load.build(20_400, 1, time.time_ns())[0]),
        PROTOBUF,
        12,
    ),
    "gzip of 4 GiB": (lambda: gzip.compress(bytes(256 * MIB)) * 16, GZIP, 1),
    "30 million empty groups": (lambda: gzip.compress(b"\n\0" * 30_000_000), GZIP, 1),
    "100,000 traces of one span": (
        lambda: load.encode([span(CHAT) for _ in range(100_000)]),
        PROTOBUF,
        1,
    ),
    "15 million empty attributes": (lambda: with_raw(b"J\0" * 15_000_000), PROTOBUF, 1),
    "15 million empty events": (lambda: with_raw(b"Z\0" * 15_000_000), PROTOBUF, 1),
    "an array of 15 million": (
        lambda: with_raw(field(9, field(2, field(5, b"\n\0" * 15_000_000)))),
        PROTOBUF,
        1,
    ),
    "nesting of 32": (lambda: nested(32), PROTOBUF, 1),
    "nesting of 10,000": (lambda: nested(10_000), PROTOBUF, 1),
    "JSON nested a million deep": (lambda: b"[" * 1_000_000, JSON, 1),
    "JSON of 20 million objects": (lambda: b"[" + b"{}," * 20_000_000 + b"{}]", JSON, 1),
    "a prompt nested a million deep": (lambda: prompt_of("[" * 1_000_000), PROTOBUF, 1),
    "a prompt of 10 million objects": (
        lambda: prompt_of("[" + "{}," * 10_000_000 + "{}]"),
        PROTOBUF,
        1,
    ),
    "a prompt of 900,000 messages": (
        lambda: prompt_of(json.dumps([{"role": "user", "text": n} for n in range(900_000)])),
        PROTOBUF,
        1,
    ),
    "a tool result of 30 MB": (text_result, PROTOBUF, 1),
    "500 calls that repeat their history": (lambda: long_history(500), PROTOBUF, 1),
    "50,001 spans in a trace": (lambda: one_trace(50_001, chained=False), PROTOBUF, 1),
    "50,000 spans in one chain": (lambda: one_trace(50_000, chained=True), PROTOBUF, 1),
}


def attempt(server: Server, body: bytes, headers: dict[str, str]) -> str:
    try:
        status, reply = server.request("/v1/traces", body, **headers)
    except OSError:
        return "closed early"
    return "200 in part" if status == 200 and len(reply) > 2 else str(status)


def main() -> int:
    """Arguments choose cases by a part of their names."""
    over = False
    for name, (make, headers, copies) in CASES.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        body = make()
        with serving(jurat_command(), "/healthz") as server, ThreadPoolExecutor(copies) as pool:
            start = time.perf_counter()
            replies = [pool.submit(attempt, server, body, headers) for _ in range(copies)]
            outcomes = sorted({reply.result() for reply in replies})
            answered = time.perf_counter() - start
            # Settling goes in order, so once this span shows, all before it are settled.
            last = span({})
            wait_until(lambda: attempt(server, load.encode([last]), PROTOBUF) == "200")  # noqa: B023
            wait_until(lambda: server.request(f"/api/v1/traces/{last.trace_id.hex()}")[0] == 200)  # noqa: B023
            wait_until(lambda: all_searchable(server))
            settled = time.perf_counter() - start
            over |= settled > MOST_SECONDS or server.peak_mb > MOST_MB
            figures = f"{answered:5.2f} s, settled {settled:5.2f} s, {server.peak_mb:5.0f} MB"
            print(f"{name:36} {', '.join(outcomes):12} {figures}", flush=True)
    return int(over)


if __name__ == "__main__":
    raise SystemExit(main())
