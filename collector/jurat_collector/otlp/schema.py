"""OTLP's own message classes, with some fields left as bytes.

Text is bytes, so that invalid UTF-8 costs a character and not the span. A record's attributes
are bytes, so that the many that repeat from span to span are decoded once. Its events are bytes,
so that they can be counted before they take up memory.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

_Field = descriptor_pb2.FieldDescriptorProto
_LEFT_ENCODED = ("attributes", "events", "links")


def _loosen(message: descriptor_pb2.DescriptorProto) -> None:
    for field in message.field:
        if field.type == _Field.TYPE_STRING or field.name in _LEFT_ENCODED:
            field.type = _Field.TYPE_BYTES
            field.ClearField("type_name")
    for nested in message.nested_type:
        _loosen(nested)


def _loosened_pool() -> descriptor_pool.DescriptorPool:
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, logs_pb2):
        file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        for message in file.message_type:
            _loosen(message)
        pool.Add(file)
    return pool


_POOL = _loosened_pool()


def _loosened(official: Any) -> Any:
    return message_factory.GetMessageClass(
        _POOL.FindMessageTypeByName(official.DESCRIPTOR.full_name)
    )


KeyValue = _loosened(common_pb2.KeyValue)
Span = _loosened(trace_pb2.Span)
Event = _loosened(trace_pb2.Span.Event)
LogRecord = _loosened(logs_pb2.LogRecord)
ResourceSpans = _loosened(trace_pb2.ResourceSpans)
