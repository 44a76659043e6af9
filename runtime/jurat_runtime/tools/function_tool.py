"""Makes a tool of a typed Python function."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, Protocol, get_type_hints

from pydantic import ConfigDict, Field, ValidationError, create_model

from jurat.messages import as_text

MOST_RESULT_CHARACTERS = 100_000


class ToolError(Exception):
    """Its message goes back to the model as it is."""


class Tool(Protocol):
    @property
    def definition(self) -> dict[str, Any]:
        """As the Messages API takes it."""

    async def call(self, given: object) -> str: ...


def failure_text(error: Exception) -> str:
    """What the model is told."""
    return str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"


class FunctionTool:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = function.__name__
        self._function = function
        hints = get_type_hints(function, include_extras=True)
        # Aliases let a parameter have any name, even one that pydantic keeps for itself.
        fields: dict[str, Any] = {
            f"argument_{name}": (
                hints.get(name, Any),
                Field(... if given.default is given.empty else given.default, alias=name),
            )
            for name, given in inspect.signature(function).parameters.items()
            if given.kind not in (given.VAR_POSITIONAL, given.VAR_KEYWORD)
        }
        self._arguments = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        self.definition: dict[str, Any] = {
            "name": self.name,
            "description": inspect.getdoc(function) or self.name,
            "input_schema": self._arguments.model_json_schema(),
        }

    async def call(self, given: object) -> str:
        try:
            checked = self._arguments.model_validate(given)
        except ValidationError as error:
            flaws = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
            raise ToolError("Invalid arguments. " + "; ".join(flaws)) from None
        arguments = {key.removeprefix("argument_"): value for key, value in checked}
        if inspect.iscoroutinefunction(self._function):
            result = await self._function(**arguments)
        else:
            result = await in_thread(lambda: self._function(**arguments))
        text = as_text(result) or "(no output)"
        if len(text) > MOST_RESULT_CHARACTERS:
            left_out = len(text) - MOST_RESULT_CHARACTERS
            return f"{text[:MOST_RESULT_CHARACTERS]}\n[{left_out:,} more characters left out]"
        return text


async def in_thread(work: Callable[[], Any]) -> Any:
    """On a daemon thread, so that a tool that hangs cannot keep a cancelled run from ending."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except (SystemExit, StopIteration) as error:
            # Neither can pass through a future.
            outcome.set_exception(ToolError(f"The code raised {error!r}."))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return await asyncio.wrap_future(outcome)
