"""Damaged real traffic is refused with a cause or settled. It never raises anything else."""

import json
import random
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from jurat_collector import search_text
from jurat_collector.otlp import envelope
from jurat_collector.otlp.errors import RefusalError
from jurat_collector.otlp.export_request import ExportRequest, decode
from jurat_collector.record import Record
from tests.support.product import DATA
from tests.support.spans import Trace, settle_records

FILES = sorted((DATA / "traffic").glob("*/*s-*"))
ODD = [
    None,
    True,
    -1,
    1e400,
    2**70,
    "",
    "x",
    "\ud800",
    [],
    {},
    [[]],
    [None],
    {"type": []},
    {"role": 1},
]


def request_of(file, body):
    return ExportRequest(file.name.partition("-")[0], body, is_json=file.suffix == ".json")


def settle_fully(records):
    traces = settle_records(record for record in records if isinstance(record, Record))
    for trace in traces.values():
        "".join(search_text.of_trace(trace)).encode()
        assert trace.content.fingerprint < 2**64
        for call in trace.calls:
            tokens = call.tokens
            assert call.cost >= 0
            assert tokens.cache_read + tokens.cache_write <= (tokens.input or 0) < 2**32
    return len(traces)


def damaged(value, rng):
    """The value with one piece, at any depth and inside JSON text too, swapped for an odd one."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return json.dumps(damaged(json.loads(value), rng))
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key] = damaged(value[key], rng)
        return copy
    return rng.choice(ODD)


def fuzz_bytes(rng):
    file = rng.choice(FILES)
    body = bytearray(file.read_bytes())
    if file.suffix == ".json":
        body = json.dumps(damaged(json.loads(body), rng)).encode()
    else:
        for _ in range(rng.randint(1, 6)):
            body[rng.randrange(len(body))] = rng.randrange(256)
    with suppress(RefusalError):
        return settle_fully(list(decode(request_of(file, bytes(body)))))
    return 0


def fuzz_attributes(rng):
    file = rng.choice(FILES)
    records = list(decode(request_of(file, file.read_bytes())))
    for record in records:
        for key in rng.sample(sorted(record.attributes), min(3, len(record.attributes))):
            odd = damaged(record.attributes[key], rng)
            # The decoder never yields these.
            if odd not in ("\ud800", 2**70) and "\ud800" not in json.dumps(odd, ensure_ascii=False):
                record.attributes[key] = odd
    return settle_fully(records)


def test_damaged_bodies():
    rng = random.Random(0)
    assert sum(fuzz_bytes(rng) for _ in range(1500)) > 1000


def test_odd_values_in_any_dialects_attributes():
    rng = random.Random(0)
    assert sum(fuzz_attributes(rng) for _ in range(1500)) >= 1500


@given(st.lists(st.tuples(st.sampled_from("ab"), st.text(max_size=300))))
def test_packing_undoes_unpacking(spans):
    trace = Trace()
    for scope, name in spans:
        trace.span(name, scope=scope)
    repacked = ExportTraceServiceRequest.FromString(envelope.pack(envelope.unpack(trace.body())))
    groups = [group for resource in repacked.resource_spans for group in resource.scope_spans]
    assert [(group.scope.name, span) for group in groups for span in group.spans] == trace.scoped
