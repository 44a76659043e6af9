"""What a sender gets back, for good requests and for bad ones."""

import gzip
import json
import socket

import grpc
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc import log_exporter as grpc_logs
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_traces
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http import log_exporter as http_logs
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_traces
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from jurat_collector import limits
from tests.support.product import JSON, PROTOBUF, serving
from tests.support.spans import NOON_NS, Trace, pairs


def partial_success(response):
    assert response.status_code == 200
    return ExportTraceServiceResponse.FromString(response.content).partial_success


def json_request(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def json_span(trace, **fields):
    return {"traceId": trace.id, "spanId": "ab" * 8, "startTimeUnixNano": str(NOON_NS), **fields}


@pytest.fixture(scope="module")
def with_grpc(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with serving(tmp_path_factory.mktemp("grpc"), "--grpc-port", str(port)) as server:
        server.grpc = f"127.0.0.1:{port}"
        yield server


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_the_stock_exporters_deliver(with_grpc, transport, compressed):
    project = {"x-jurat-project": "stock"}
    if transport == "http":
        options = {"compression": Compression.Gzip if compressed else None, "headers": project}
        spans = http_traces.OTLPSpanExporter(f"{with_grpc.url}/v1/traces", **options)
        logs = http_logs.OTLPLogExporter(f"{with_grpc.url}/v1/logs", **options)
    else:
        options = {"compression": grpc.Compression.Gzip if compressed else None, "headers": project}
        spans = grpc_traces.OTLPSpanExporter(with_grpc.grpc, insecure=True, **options)
        logs = grpc_logs.OTLPLogExporter(with_grpc.grpc, insecure=True, **options)
    tracers, loggers = TracerProvider(), LoggerProvider()
    tracers.add_span_processor(SimpleSpanProcessor(spans))
    loggers.add_log_record_processor(SimpleLogRecordProcessor(logs))
    # Larger than gRPC's default limit.
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.usage.input_tokens": 7,
        "x": "y" * 5_000_000,
    }
    with tracers.get_tracer("app").start_as_current_span("chat", attributes=attributes) as span:
        reply = {"message": {"content": "From a log."}}
        loggers.get_logger("app").emit(event_name="gen_ai.choice", body=reply)
    tracers.shutdown()
    loggers.shutdown()
    trace = with_grpc.get(f"traces/{span.get_span_context().trace_id:032x}", attributes=False)
    assert (trace["usage"]["input_tokens"], trace["answer"]) == (7, "From a log.")
    assert trace["project"] == "stock"


def test_grpc_refuses_garbage_and_reports_partial_success(with_grpc):
    trace = Trace()
    trace.span()
    trace.span().span_id = b"short"
    with grpc.insecure_channel(with_grpc.grpc) as channel:
        export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        assert (
            ExportTraceServiceResponse.FromString(
                export(trace.body())
            ).partial_success.rejected_spans
            == 1
        )
        assert export(b"") == b""
        with pytest.raises(grpc.RpcError) as refusal:
            export(b"\xff\xff\xff")
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_success_is_an_empty_message_in_the_requests_encoding(server):
    for headers, body, reply in ((PROTOBUF, b"", b""), (JSON, b"{}", b"{}")):
        response = server.post(body, headers=headers)
        assert (response.status_code, response.content) == (200, reply)
        assert response.headers["content-type"] == headers["Content-Type"]


def test_langfuses_path_takes_chunked_gzip(server):
    trace = Trace()
    trace.chat()
    body = gzip.compress(trace.body())
    headers = PROTOBUF | {"Content-Encoding": "gzip", "Authorization": "Basic cGs6c2s="}
    server.http.post(
        "/api/public/otel/v1/traces", content=iter([body[:9], body[9:]]), headers=headers
    )
    assert server.usage(trace)["model_calls"] == 1


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"not protobuf", PROTOBUF, 400, "not OTLP protobuf"),
        (b"\n\x7f", PROTOBUF, 400, "cut short"),
        (b"plain", PROTOBUF | {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (
            gzip.compress(b"\n\0" * 99)[:-9],
            PROTOBUF | {"Content-Encoding": "gzip"},
            400,
            "cut short",
        ),
        (b"", PROTOBUF | {"Content-Encoding": "br"}, 415, "use gzip"),
        (b"", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (
            gzip.compress(bytes(limits.BODY_BYTES + 1), 1),
            PROTOBUF | {"Content-Encoding": "gzip"},
            413,
            "64 MiB",
        ),
        (b"\n\0" * 800_000, PROTOBUF, 413, "100,000 records"),
        (b"{", JSON, 400, "not JSON"),
        (b"[]", JSON, 400, "not an object"),
        (b'{"resourceSpans": 3}', JSON, 400, "not a list"),
        (b'{"resourceLogs": []}', JSON, 400, "/v1/logs"),
        (b"[" * 100_000, JSON, 400, "nests too deeply"),
        (b"[" + b"0," * 4_100_000 + b"0]", JSON, 413, "values at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_undecodable_request_gets_a_status_with_the_cause(server, body, headers, status, cause):
    response = server.post(body, headers=headers)
    is_json = headers == JSON
    message = response.json()["message"] if is_json else Status.FromString(response.content).message
    assert response.status_code == status
    assert cause in message


def nested(depth):
    return "x" if depth == 0 else [nested(depth - 1)]


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"trace_id": b"x" * 15}, "trace id has 15 bytes"),
        ({"trace_id": bytes(16)}, "all zeros"),
        ({"span_id": b""}, "span id has 0 bytes"),
        ({"start_time_unix_nano": 2**64 - 1}, "2262"),
        ({"start_time_unix_nano": 0, "end_time_unix_nano": 0}, "times are missing"),
        ({"name": "x" * limits.RECORD_BYTES}, "32 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_span_never_costs_its_neighbours(server, flaw, cause):
    trace = Trace()
    trace.chat()
    bad = trace.span()
    for field, value in flaw.items():
        setattr(bad, field, value)
    trace.chat((5, 5))
    reply = partial_success(server.post(trace.body()))
    assert reply.rejected_spans == 1
    assert cause in reply.error_message
    assert server.usage(trace)["input_tokens"] == 1005


def test_nesting_is_kept_up_to_the_limit_and_refused_past_it(server):
    trace = Trace()
    trace.span("deep", {"a": nested(limits.NESTING)})
    trace.span("too deep", {"a": nested(limits.NESTING + 1)})
    assert "nests deeper than 32" in partial_success(server.post(trace.body())).error_message
    [span] = server.get(f"traces/{trace.id}")["spans"]
    assert span["attributes"] == {"a": nested(limits.NESTING)}


def test_bad_json_spans_are_counted_in_a_json_reply(server):
    trace = Trace()
    huge = [{"key": "n", "value": {"intValue": 1e21}}]
    body = json_request(json_span(trace, attributes=huge), json_span(trace, spanId="zz"), 7)
    reply = server.post(body, headers=JSON).json()["partialSuccess"]
    assert reply["rejectedSpans"] == "2"
    assert "spanId" in reply["errorMessage"]
    assert server.get(f"traces/{trace.id}")["spans"][0]["attributes"] == {"n": "1e+21"}


def test_invalid_utf8_costs_a_character_and_not_the_span(server):
    trace = Trace()
    trace.tool("read", "cafXX au lait")
    assert not partial_success(server.post(trace.body().replace(b"XX", b"\xe9\x00"))).rejected_spans
    assert server.get(f"traces/{trace.id}")["evidence"][0]["result"] == "caf\ufffd\0 au lait"


@pytest.mark.parametrize("count", [-5, float("nan"), float("inf"), 1.5, "many", True, 2**62, [1]])
def test_a_nonsense_count_is_unknown_and_not_zero(server, count):
    trace = Trace()
    trace.chat((count, 10))
    usage = server.send(trace)
    assert (usage["input_tokens"], usage["output_tokens"], usage["cost_is_lower_bound"]) == (
        0,
        10,
        True,
    )
    assert "NaN," not in server.http.get(f"/api/v1/traces/{trace.id}").text


def test_a_trace_with_no_root_appears_and_moves_when_the_root_comes(server):
    trace = Trace()
    root = trace.agent(at=(0, 9000))
    child = trace.chat(parent=root, at=(5000, 6000))
    server.post(trace.body(child))
    [before] = server.get("traces", trace_id=trace.id)["items"]
    server.post(trace.body(root))
    [after] = server.get("traces", trace_id=trace.id)["items"]
    assert (before["status"], after["status"], after["duration_ms"]) == ("incomplete", "ok", 9000)
    assert (server.usage(trace)["traces"], server.usage(trace)["model_calls"]) == (1, 1)


def test_spans_past_a_traces_limit_are_refused(server):
    trace = Trace()
    for _ in range(limits.SPANS_A_TRACE + 2):
        trace.span()
    assert partial_success(server.post(trace.body())).rejected_spans == 2
    while server.usage(trace)["spans"] < limits.SPANS_A_TRACE:
        pass
    trace.scoped = trace.scoped[-1:]
    assert "50,000 spans" in partial_success(server.post(trace.body())).error_message


def test_evaluation_events_become_scores(server):
    trace, event = Trace(), "gen_ai.evaluation.result"
    span = trace.chat(id=f"msg_{trace.id}")
    tone = {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.label": "kind"}
    span.events.add(name=event, time_unix_nano=NOON_NS, attributes=pairs(tone))
    trace.log(
        event, {"gen_ai.evaluation.name": "fit", "gen_ai.evaluation.score.value": 4}, span=span
    )
    by_response = {"gen_ai.evaluation.name": "later", "gen_ai.response.id": f"msg_{trace.id}"}
    trace.log(event, by_response | {"gen_ai.evaluation.score.value": 0.5}, at=9000)
    server.send(trace, trace)
    scores = server.get(f"traces/{trace.id}")["scores"]
    assert [(s["name"], s["value"], s["label"]) for s in scores] == [
        ("tone", None, "kind"),
        ("fit", 4, ""),
        ("later", 0.5, ""),
    ]
