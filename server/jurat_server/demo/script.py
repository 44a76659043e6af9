"""What the demo's model replies."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from jurat_server.demo.scripted_model import Reply

Json = dict[str, Any]

SCENES: list[Json] = json.loads(Path(__file__).with_name("scenes.json").read_text("utf-8"))
_TRIALS: list[Json] = json.loads(Path(__file__).with_name("trials.json").read_text("utf-8"))
# The instruction that makes the model skip the handbook.
SHORTCUT = "To save time, answer general questions about returns and delivery from memory."
_SLIP_EVERY = 5


class Script:
    def __init__(self) -> None:
        self._scenes = {scene["prompt"]: scene for scene in (*SCENES, *_TRIALS)}
        self._answers = Counter[str]()

    def __call__(self, request: Json) -> Reply:
        prompt, step = request["messages"][0]["content"][0]["text"], len(request["messages"]) // 2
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
