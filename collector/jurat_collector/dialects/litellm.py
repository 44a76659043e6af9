"""LiteLLM. Its first integration writes cache counts only into Python reprs."""

import ast
import json
import re
from typing import Any

from jurat.usage import NO_TOKENS, read_price_tier, read_usage
from jurat_collector.dialects.values import first, label
from jurat_collector.json_text import parsed
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step, Trust
from jurat_collector.transcript import Transcript

SIGNS = frozenset({"litellm", "litellm.call_id", "metadata.usage_object"})

# A UUID, or "litellm:..." in base64.
_MADE_UP_ID = re.compile(r"chatcmpl-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|resp_bGl0ZWxsbT.*")
_REQUEST_FIELDS = ("model", "system", "instructions", "messages", "contents", "input")
# Python's parser needs some hundred bytes for each value.
_MOST_REPR_VALUES = 200_000


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    if record.name == "raw_gen_ai_request":
        _read_raw_exchange(attributes, step, transcript)
        return
    step.user = step.user or label(attributes, "llm.user")
    usage = _literal(attributes.get("metadata.usage_object"))
    step.tokens = step.tokens.completed_by(read_usage(usage))
    step.price_tier = step.price_tier or read_price_tier(usage)
    if _MADE_UP_ID.fullmatch(step.response_id):
        step.response_id = ""
    if attributes.get("litellm.cache_hit") is True:
        # LiteLLM answered from its own cache, and no provider was called.
        step.kind, step.tokens = "other", NO_TOKENS


def _read_raw_exchange(attributes: Attributes, step: Step, transcript: Transcript) -> None:
    """The provider's request and response, as `llm.<provider>.<field>`."""
    fields: dict[str, Any] = {}
    for key, value in attributes.items():
        family, _, rest = key.partition(".")
        if family == "llm" and "." in rest:
            step.provider, _, field = rest.partition(".")
            fields[field] = value
    usage = _literal(first(fields, "usage", "usageMetadata"))
    step.kind, step.trust = "model", Trust.CLIENT
    step.is_embedding = "data" in fields and "input" in fields
    step.response_model = label(fields, "model", "modelVersion")
    step.response_id = label(fields, "id", "responseId")
    step.tokens = read_usage(usage)
    step.price_tier = read_price_tier({**fields, "usage": usage})
    step.user = label(fields, "user")
    request = {key: _literal(fields.get(key)) for key in _REQUEST_FIELDS}
    step.inputs = transcript.read(request, "user")
    if "content" in fields:
        reply = {"role": "assistant", "content": _literal(fields["content"])}
    else:
        reply = _literal(first(fields, "choices", "candidates", "output"))
    step.outputs = transcript.read(reply, "assistant")


def _literal(value: object) -> Any:
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    if sum(map(value.count, ",[{(+-")) > _MOST_REPR_VALUES:
        return None
    try:
        # The round trip leaves only what JSON can hold, with no lone surrogate.
        return parsed(json.dumps(ast.literal_eval(value), default=str))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
