"""Holds each distinct message of a trace once, though every model call repeats the history."""

import orjson

from jurat.message_shapes import message_items, read_message
from jurat.messages import Message
from jurat_collector.json_text import parsed


class Transcript:
    def __init__(self) -> None:
        self._known: dict[int, Message | None] = {}
        self.size = 0

    def read(self, value: object, role: str) -> tuple[Message, ...]:
        """The messages in a value, or in the JSON that it holds. Equal ones are one object."""
        if not value:
            return ()
        known, messages = self._known, []
        for item, default_role in message_items(parsed(value), role):
            try:
                encoded = orjson.dumps(item)
            except TypeError:
                encoded = ascii(item).encode()
            names_role = type(item) is dict and "role" in item
            key = hash(encoded) if names_role else hash((encoded, default_role))
            if key in known:
                message = known[key]
            else:
                message = known[key] = read_message(item, default_role)
                self.size += len(encoded)
            if message:
                messages.append(message)
        return tuple(messages)
