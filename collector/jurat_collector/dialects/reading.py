"""Reads a record with the GenAI conventions, then with each dialect that it shows signs of."""

import logging
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b

from jurat import attributes as names
from jurat_collector.dialects import (
    anthropic_sdk,
    evaluations,
    gen_ai,
    gen_ai_events,
    langfuse,
    litellm,
    logfire,
    openinference,
    openllmetry,
    pydantic_ai,
    strands,
    vercel,
)
from jurat_collector.dialects.values import label
from jurat_collector.record import Attributes, Origin, Record
from jurat_collector.step import Sender, Step, Trust
from jurat_collector.transcript import Transcript

logger = logging.getLogger(__name__)

Reader = Callable[[Record, Attributes, Step, Transcript], None]

# Each has `read`, and `SIGNS`: the scope names and attribute keys that give its spans away.
_DIALECTS = (
    anthropic_sdk,
    openllmetry,
    openinference,
    vercel,
    langfuse,
    litellm,
    logfire,
    pydantic_ai,
    strands,
)
_ALL_SIGNS = frozenset[str]().union(*(dialect.SIGNS for dialect in _DIALECTS))


def read_step(record: Record, transcript: Transcript) -> Step:
    scope = record.origin.scope
    step = Step(
        record.trace_id,
        record.span_id,
        record.parent_id,
        record.name,
        record.start_ns,
        record.end_ns,
        scope,
        _sender(record.origin),
        record.failed,
        record.status_message,
        record.parent_is_remote,
    )
    attributes = record.attributes
    readers: list[Reader] = [gen_ai.read]
    if record.events:
        attributes = gen_ai_events.with_details(record)
        readers += [gen_ai_events.read, evaluations.read]
    if scope in _ALL_SIGNS or not _ALL_SIGNS.isdisjoint(attributes):
        readers += [
            dialect.read
            for dialect in _DIALECTS
            if scope in dialect.SIGNS or not dialect.SIGNS.isdisjoint(attributes)
        ]
    for read in readers:
        try:
            read(record, attributes, step, transcript)
        except Exception as error:
            # The span is stored whole, so a mended dialect and a rebuild can still read it.
            step.content_is_cut = True
            logger.warning("%s could not read span %s: %r", read.__module__, step.span_id, error)
    if step.kind == "model":
        step.tools = transcript.tools(attributes)
    if record.signal == "logs":
        step.is_log, step.trust, step.parent_id = True, Trust.LOG, record.span_id
        step.span_id = blake2b(record.encoded, digest_size=8).hexdigest()
    return step


@lru_cache(maxsize=16)
def _sender(origin: Origin) -> Sender:
    resource = origin.resource
    service = label(resource, "service.name")
    return Sender(
        project=label(resource, names.PROJECT, "openinference.project.name"),
        service="" if service.startswith("unknown_service") else service,
        version=label(resource, "service.version"),
    )
