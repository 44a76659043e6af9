"""Scripts for the model that plays the Claude judge."""

import json
from contextlib import contextmanager

from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.scripted_model import Reply, ScriptedModel


def ruling(verdict, *quotes, source="0", sums=(), statement=1):
    return {
        "statement": statement,
        "quotes": [{"source": source, "text": text} for text in quotes],
        "calculations": [{"expression": left, "result": right} for left, right in sums],
        "justification": "As quoted.",
        "verdict": verdict,
    }


def reply(*rulings, **options):
    return Reply(json.dumps({"rulings": rulings}), **options)


def in_turn(*replies):
    """The last one repeats. An exception is raised."""
    left = list(replies)

    def script(request):
        step = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(step, Exception):
            raise step
        return step

    return script


@contextmanager
def scripted(script):
    model = ScriptedModel(script)
    with model.serving() as url:
        model.env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": API_KEY,
            "NO_PROXY": "127.0.0.1",
        }
        yield model
