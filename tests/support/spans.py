"""Builds OTLP spans and requests for tests."""

import json
import os

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from jurat.prices import PriceList
from jurat_collector.otlp.export_request import ExportRequest, decode
from jurat_collector.settling.settle import outline, settle, shared_calls
from jurat_collector.settling.trace_steps import TraceSteps

NOON_NS = 1_798_891_200 * 10**9  # 2027-01-02 12:00 UTC
MODEL = "claude-sonnet-5-6"  # $2 a million tokens in, $10 out
PRICES = PriceList()


def value(item):
    if isinstance(item, dict):
        return AnyValue(kvlist_value={"values": pairs(item)})
    if isinstance(item, list):
        return AnyValue(array_value={"values": [value(one) for one in item]})
    kinds = {bool: "bool_value", int: "int_value", float: "double_value", str: "string_value"}
    return AnyValue(**{kinds[type(item)]: item})


def pairs(attributes):
    return [KeyValue(key=k, value=value(v)) for k, v in attributes.items() if v is not None]


def said(role, *parts):
    parts = [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]
    return {"role": role, "parts": parts}


def asks(call_id, name, **arguments):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def gets(call_id, result):
    return {"type": "tool_call_response", "id": call_id, "response": result}


class Trace:
    """Times are milliseconds from `start_ns`."""

    def __init__(self, start_ns=NOON_NS, resource=None):
        self.id = os.urandom(16).hex()
        self.start_ns = start_ns
        self.resource = resource or {"service.name": "tests"}
        self.scoped = []
        self.logs = []

    def span(
        self, name="work", attributes=None, *, parent=None, at=(0, 1000), scope="app", error=""
    ):
        span = Span(
            trace_id=bytes.fromhex(self.id),
            span_id=os.urandom(8),
            parent_span_id=parent.span_id if parent else b"",
            name=name,
            start_time_unix_nano=self.start_ns + at[0] * 10**6,
            end_time_unix_nano=self.start_ns + at[1] * 10**6,
            attributes=pairs(attributes or {}),
            status={"code": 2, "message": error} if error else None,
        )
        self.scoped.append((scope, span))
        return span

    def agent(self, name="helper", more=None, **where):
        named = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        return self.span(f"invoke_agent {name}", named | (more or {}), **where)

    def chat(
        self, tokens=(1000, 100), *, id=None, model=MODEL, given=None, made=None, more=None, **where
    ):
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": model,
            "gen_ai.response.id": id,
            "gen_ai.usage.input_tokens": tokens and tokens[0],
            "gen_ai.usage.output_tokens": tokens and tokens[1],
            "gen_ai.input.messages": given and json.dumps(given),
            "gen_ai.output.messages": made and json.dumps(made),
        }
        return self.span("chat", attributes | (more or {}), **where)

    def tool(self, name, result, *, call_id=None, arguments=None, **where):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": call_id,
            "gen_ai.tool.call.arguments": arguments and json.dumps(arguments),
            "gen_ai.tool.call.result": result,
        }
        return self.span(f"execute_tool {name}", attributes, **where)

    def log(self, event, attributes, *, span=None, body=None, at=500):
        record = LogRecord(
            event_name=event,
            time_unix_nano=self.start_ns + at * 10**6,
            attributes=pairs(attributes),
            body=None if body is None else value(body),
            trace_id=span.trace_id if span else b"",
            span_id=span.span_id if span else b"",
        )
        self.logs.append(record)

    def body(self, *only):
        groups = [
            {"scope": {"name": scope}, "spans": [span]}
            for scope, span in self.scoped
            if not only or span in only
        ]
        group = {"resource": {"attributes": pairs(self.resource)}, "scope_spans": groups}
        return ExportTraceServiceRequest(resource_spans=[group]).SerializeToString()

    def logs_body(self):
        group = {"scope_logs": [{"log_records": self.logs}]}
        return ExportLogsServiceRequest(resource_logs=[group]).SerializeToString()


def conversation(question, result, answer, **options):
    """A finished run: one tool call, then an answer."""
    trace = Trace(**options)
    root = trace.agent()
    history = [said("user", question), said("assistant", asks("c1", "look_up", key="k"))]
    trace.chat(given=history[:1], made=history[1:], parent=root, at=(10, 300))
    trace.tool("look_up", result, call_id="c1", arguments={"key": "k"}, parent=root, at=(310, 400))
    history.append(said("tool", gets("c1", result)))
    trace.chat(
        (1200, 50), given=history, made=[said("assistant", answer)], parent=root, at=(410, 900)
    )
    return trace


def settle_records(records):
    found = {}
    for record in records:
        found.setdefault(record.trace_id, TraceSteps(record.trace_id)).add(record)
    outlines = [outline(steps) for steps in found.values()]
    shared = shared_calls(outlines)
    return {trace.source.trace_id: settle(trace, shared, PRICES) for trace in outlines}


def records_of(*traces):
    requests = [ExportRequest("traces", trace.body()) for trace in traces]
    requests += [ExportRequest("logs", trace.logs_body()) for trace in traces]
    return [record for request in requests for record in decode(request)]


def settled(trace):
    return settle_records(records_of(trace))[trace.id]
