"""Results go to standard output. Everything else goes to standard error."""

import json
import re
import sys

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

# A model's or a sender's text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def result(as_json: bool, fields: object, text: str) -> None:
    print(json.dumps(fields) if as_json else _CONTROL.sub("", text), flush=True)


def tell(text: str) -> None:
    print(_CONTROL.sub("", text), file=sys.stderr, flush=True)


def progress() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
