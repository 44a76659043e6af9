"""Holds each distinct message of a trace once, though every model call repeats the history."""

import orjson

from jurat.message_shapes import message_items, read_message
from jurat.messages import Message
from jurat_collector.dialects.tool_definitions import tool_definitions
from jurat_collector.json_text import parsed
from jurat_collector.record import Attributes


class Transcript:
    def __init__(self) -> None:
        self._known: dict[int, Message | None] = {}
        self._texts: dict[str, str] = {}
        self.size = 0
        # The last prompt that was a JSON list, without its closing bracket, and its messages.
        self._opening = ""
        self._opening_messages: tuple[Message, ...] = ()

    def rest(self) -> None:
        """Let go of the last prompt's text, when no more is about to be read."""
        self._opening, self._opening_messages = "", ()

    def read(self, value: object, role: str) -> tuple[Message, ...]:
        """The messages in a value, or in the JSON that it holds. Equal ones are one object."""
        return self._messages(parsed(value), role) if value else ()

    def read_list(self, value: object, role: str) -> tuple[Message, ...] | None:
        """The same, but None where a limit on attribute length has cut a list of messages."""
        if not (isinstance(value, str) and value.startswith('[{"')):
            return self.read(value, role)
        earlier: tuple[Message, ...] = ()
        rest, is_prompt, opening = value, role == "user", self._opening
        # A prompt usually extends the one before it, and then only the new part is parsed.
        if (
            is_prompt
            and opening
            and value.startswith(",", len(opening))
            and value.startswith(opening)
        ):
            earlier, rest = self._opening_messages, "[" + value[len(opening) + 1 :]
        structure = parsed(rest)
        if not isinstance(structure, list):
            return None
        messages = earlier + self._messages(structure, role)
        if is_prompt and value.endswith("]"):
            self._opening, self._opening_messages = value[:-1], messages
        return messages

    def tools(self, attributes: Attributes) -> str:
        """Every call repeats them, and equal ones are one object."""
        text = tool_definitions(attributes)
        if text not in self._texts:
            self._texts[text] = text
            self.size += len(text)
        return self._texts[text]

    def absorb(self, other: "Transcript") -> dict[int, Message]:
        """Take in another's messages. Returns this one's equal for each that it had, by id."""
        equals, added = {}, sum(map(len, other._texts))
        for key, message in other._known.items():
            known = self._known.setdefault(key, message)
            if known is message:
                added += sum(len(part.text) for part in message.parts) if message else 0
            elif known:
                equals[id(message)] = known
        self.size += added
        return equals

    def _messages(self, structure: object, role: str) -> tuple[Message, ...]:
        known, messages = self._known, []
        for item, default_role in message_items(structure, role):
            names_role = type(item) is dict and "role" in item
            if names_role and "finish_reason" in item:
                # Without it, a reply equals its echo in the next prompt.
                item = {k: v for k, v in item.items() if k != "finish_reason"}
            try:
                encoded = orjson.dumps(item)
            except TypeError:
                encoded = ascii(item).encode()
            key = hash(encoded) if names_role else hash((encoded, default_role))
            if key in known:
                message = known[key]
            else:
                message = known[key] = read_message(item, default_role)
                self.size += len(encoded)
            if message:
                messages.append(message)
        return tuple(messages)


class Skimmer(Transcript):
    """Leaves messages unread, for when only the counts are wanted."""

    def read(self, value: object, role: str) -> tuple[Message, ...]:
        return ()

    def read_list(self, value: object, role: str) -> tuple[Message, ...]:
        return ()

    def tools(self, attributes: Attributes) -> str:
        return ""
