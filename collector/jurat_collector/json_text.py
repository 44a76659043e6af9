"""Reads the JSON that senders put inside attributes, flaws and all."""

import json
import re
from typing import Any

import orjson

from jurat_collector import limits

_SURROGATE = re.compile("[\ud800-\udfff]")


def too_many_values(text: str, most_containers: int = limits.VALUES_A_REQUEST) -> bool:
    """A parsed value takes up to a few hundred bytes, so this is checked before parsing."""
    if len(text) <= most_containers:
        return False
    containers = text.count("{") + text.count("[")
    return containers > most_containers or containers + text.count(",") > limits.VALUES_A_REQUEST


def without_surrogates(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def parsed(value: object) -> Any:
    """The structure in JSON text. Other text, and anything that is not text, stays as it is."""
    if not isinstance(value, str) or not value.startswith(("[", "{", '"')):
        return value
    if too_many_values(value, limits.CONTAINERS_AN_ATTRIBUTE):
        return value
    try:
        return orjson.loads(value)
    except ValueError:
        pass
    try:
        # Python's parser also takes NaN and half of a surrogate pair, which senders do write.
        lenient = json.loads(value, strict=False, parse_constant=str)
        return json.loads(without_surrogates(json.dumps(lenient, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return value


def parsed_object(value: object) -> dict[str, Any]:
    found = parsed(value)
    return found if isinstance(found, dict) else {}


def dig(value: Any, *path: Any) -> Any:
    """The value at a path, or None where the path leads nowhere."""
    for key in path:
        try:
            value = value[key] if isinstance(value, dict | list) else None
        except (LookupError, TypeError):
            return None
    return value
