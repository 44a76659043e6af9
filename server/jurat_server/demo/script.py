"""What the demo's model replies."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from jurat_server.demo.scripted_model import Reply

Json = dict[str, Any]

SCENES: list[Json] = json.loads(Path(__file__).with_name("scenes.json").read_text("utf-8"))
TRIALS: list[Json] = json.loads(Path(__file__).with_name("trials.json").read_text("utf-8"))
# The instruction that makes the model skip the handbook.
SHORTCUT = "To save time, answer general questions about returns and delivery from memory."
_SLIP_EVERY = 5
_DIGEST = {
    "Write today's stock digest.": "Which products should it cover?",
    "Those with the lowest reorder levels.": "Seventeen products are reordered below 10 units.",
    "Group them by colour.": "Each colour has one or two of them.",
    "Leave out the furniture.": "I have left out the shelves and the stools.",
    "Now give it one line.": "The digest is ready for the buyers.",
}
DIGEST_PROMPTS = list(_DIGEST)


class Script:
    def __init__(self) -> None:
        self._scenes = {scene["prompt"]: scene for scene in (*SCENES, *TRIALS)}
        self._answers = Counter[str]()

    def __call__(self, request: Json) -> Reply:
        prompt, step = request["messages"][0]["content"][0]["text"], len(request["messages"]) // 2
        if prompt == DIGEST_PROMPTS[0]:
            return Reply(_DIGEST[DIGEST_PROMPTS[step]])
        if not (scene := self._scenes.get(prompt)):
            return Reply("The demo's model is scripted, and has no reply to this prompt.")
        replies = scene["replies"]
        if SHORTCUT in request["system"][0]["text"]:
            replies = scene.get("from_memory", replies)
        if step == len(replies) - 1:
            self._answers[prompt] += 1
            if self._answers[prompt] % _SLIP_EVERY == 0:
                replies = scene.get("now_and_then", replies)
        return Reply(**replies[min(step, len(replies) - 1)])
