"""The tools that a model call was offered, under each library's name for them."""

from itertools import count

from jurat import attributes as names
from jurat.messages import as_text
from jurat_collector.record import Attributes

_WHOLE = (names.TOOL_DEFINITIONS, "ai.prompt.tools", "llm.anthropic.tools", "llm.openai.tools")
# The first key of each kind, and those that make up one tool.
_NUMBERED = {
    "llm.tools.0.tool.json_schema": ["llm.tools.{}.tool.json_schema"],
    "llm.request.functions.0.name": [
        f"llm.request.functions.{{}}.{field}" for field in ("name", "description", "parameters")
    ],
}


def tool_definitions(attributes: Attributes) -> str:
    """As text, in the order of the request. Empty if the sender does not record them."""
    for key in _WHOLE:
        if key in attributes:
            return as_text(attributes[key])
    for first, keys in _NUMBERED.items():
        if first in attributes:
            pieces: list[str] = []
            for number in count():
                if keys[0].format(number) not in attributes:
                    return "\n".join(pieces)
                pieces += [as_text(attributes.get(key.format(number))) for key in keys]
    return ""
