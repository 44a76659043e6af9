"""Ways of reading attribute values that several dialects share."""

from typing import Any

from jurat.message_shapes import result_text
from jurat.messages import as_text, text_message
from jurat_collector.json_text import parsed
from jurat_collector.record import Attributes
from jurat_collector.step import Step
from jurat_collector.transcript import Transcript

_LABEL_CHARACTERS = 512
_MOST_KEY_PARTS = 12
_BLOCK_TYPES = ("text", "input_", "output_", "image", "tool_", "reasoning", "thinking", "document")
_BEDROCK_BLOCKS = frozenset(
    {"text", "json", "toolUse", "toolResult", "reasoningContent", "image", "document", "cachePoint"}
)
_WRAPPED = ('[{"text"', '[{"type"', '[{"json"', '{"type"', '{"content"', '"')


def first(attributes: Attributes, *keys: str) -> Any:
    for key in keys:
        if key in attributes and (value := attributes[key]) is not None:
            return value
    return None


def as_label(value: object) -> str:
    """A name or an id, of bounded length."""
    return "" if value is None else str(value)[:_LABEL_CHARACTERS]


def label(attributes: Attributes, *keys: str) -> str:
    """The first of these that is set."""
    for key in keys:
        if key in attributes and (found := as_label(attributes[key])):
            return found
    return ""


def unflattened(attributes: Attributes, prefix: str) -> list[Any]:
    """Rebuild the list that keys such as `prefix.0.message.role` spell out. Gaps close up."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1] == ".":
            *path, last = key[len(prefix) + 1 :].split(".", _MOST_KEY_PARTS)
            node = tree
            for name in path:
                if not isinstance(node.get(name), dict):
                    node[name] = {}
                node = node[name]
            node[last] = value
    found = _with_lists({key: item for key, item in tree.items() if key.isdecimal()})
    return [item for item in found if isinstance(item, dict)]


def content_blocks(content: object) -> object:
    """Content blocks that were flattened to JSON text. Other JSON is somebody's text."""
    structure = parsed(content)
    if isinstance(structure, list) and structure and all(map(_is_content_block, structure)):
        return structure
    return content


def tool_result(value: object) -> str | None:
    """A recorded result as text. JSON text stays to the letter, unless it is a wrapping."""
    if value is None:
        return None
    if not isinstance(value, str):
        return result_text(value)
    if value.startswith(_WRAPPED):
        structure = parsed(value)
        inner = result_text(structure)
        return value if inner == as_text(structure) and not isinstance(structure, str) else inner
    return value


def documents_text(documents: object) -> str | None:
    """The text of retrieved documents. Ids and scores alone are no evidence."""
    texts = []
    for document in documents if isinstance(documents, list) else [documents]:
        if isinstance(document, dict):
            document = first(document, "content", "page_content", "pageContent", "text")
        if document:
            texts.append(as_text(document))
    return "\n\n".join(texts) if texts else None


def read_input_and_output(step: Step, given: object, made: object, transcript: Transcript) -> None:
    """For libraries that record any span's input and output under the same two names."""
    if step.kind in ("tool", "retrieval"):
        step.arguments = step.arguments or as_text(given)
        if step.result is None and made is not None:
            is_tool = step.kind == "tool"
            step.result = tool_result(made) if is_tool else _retrieved(made)
        return
    step.inputs = step.inputs or transcript.read(given, "user")
    step.outputs = step.outputs or transcript.read(made, "assistant")
    if not step.inputs:
        step.arguments = as_text(given)
    if made and not step.outputs and not step.is_embedding:
        if step.kind == "model":
            step.outputs = (text_message("assistant", as_text(made)),)
        else:
            step.result = as_text(made)


def _is_content_block(block: object) -> bool:
    if not isinstance(block, dict):
        return False
    if "type" in block:
        return str(block["type"]).startswith(_BLOCK_TYPES)
    return len(block) == 1 and not _BEDROCK_BLOCKS.isdisjoint(block)


def _retrieved(value: object) -> str:
    return documents_text(parsed(value)) or as_text(value)


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _with_lists(item) for key, item in node.items()}
