"""`agent`, `tool` and `model_call`: each works as a decorator and as a context manager."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, Generic, TypeVar, cast, overload

from jurat.quiet import quietly
from jurat.recording import AgentRun, ModelCall, Operation, Recorder, ToolCall

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = TypeVar("Kind", bound=Operation)

default_recorder = Recorder()


class Traced(Generic[Kind]):
    """Enter it to trace a block, or call it with a function to trace each call of that."""

    def __init__(self, make: Callable[[str], Kind], name: str | None, input: object) -> None:
        self._make = make
        self._name = name
        self._input = input
        self._entered: list[Kind] = []

    def __enter__(self) -> Kind:
        operation = self._make(self._name or "unnamed")
        if self._input is not None:
            operation.set_input(self._input)
        self._entered.append(operation)
        return operation.__enter__()

    def __exit__(self, *failure: Any) -> None:
        self._entered.pop().__exit__(*failure)

    async def __aenter__(self) -> Kind:
        return self.__enter__()

    async def __aexit__(self, *failure: Any) -> None:
        self.__exit__(*failure)

    def __call__(self, function: Function) -> Function:
        name = self._name or getattr(function, "__name__", "unnamed")

        def prepare(*args: Any, **kwargs: Any) -> Operation:
            operation = self._make(name)
            with quietly():
                given = inspect.signature(function).bind_partial(*args, **kwargs).arguments
                named = {key: value for key, value in given.items() if key not in ("self", "cls")}
                operation.set_input(named if isinstance(operation, ToolCall) else _prompt(named))
            return operation

        return cast(Function, functools.wraps(function)(_wrapper(function, prepare)))


@overload
def agent(name: Function) -> Function: ...
@overload
def agent(
    name: str | None = None,
    *,
    version: object = None,
    session: object = None,
    user: object = None,
    input: object = None,
) -> Traced[AgentRun]: ...
def agent(
    name: Any = None,
    *,
    version: object = None,
    session: object = None,
    user: object = None,
    input: object = None,
) -> Any:
    """Trace one run of an agent."""
    if callable(name):
        return agent()(name)
    return Traced(lambda to: AgentRun(default_recorder, to, version, session, user), name, input)


@overload
def tool(name: Function) -> Function: ...
@overload
def tool(
    name: str | None = None, *, call_id: str | None = None, input: object = None
) -> Traced[ToolCall]: ...
def tool(name: Any = None, *, call_id: str | None = None, input: object = None) -> Any:
    """Trace a tool call. Its result becomes evidence."""
    if callable(name):
        return tool()(name)
    return Traced(lambda to: ToolCall(default_recorder, to, call_id), name, input)


def model_call(
    model: str, *, provider: str | None = None, input: object = None
) -> Traced[ModelCall]:
    """Trace a call to a model whose client emits no spans of its own."""
    return Traced(lambda to: ModelCall(default_recorder, to, provider), model, input)


def _prompt(arguments: dict[str, Any]) -> object:
    """The argument that holds the question. The others may be clients that hold keys."""
    for key in ("messages", "prompt", "question", "query", "input", "message"):
        if key in arguments:
            return arguments[key]
    return next((value for value in arguments.values() if isinstance(value, str | list)), None)


def _wrapper(function: Callable[..., Any], prepare: Callable[..., Operation]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        with prepare(*args, **kwargs) as operation:
            result = function(*args, **kwargs)
            operation.set_output(result)
            return result

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        with prepare(*args, **kwargs) as operation:
            result = await function(*args, **kwargs)
            operation.set_output(result)
            return result

    def iterate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        inner = function(*args, **kwargs)
        with _Stream(prepare(*args, **kwargs)) as stream:
            advance, sent = inner.send, None
            while True:
                try:
                    item = stream.keep(advance(sent))
                except StopIteration as stop:
                    return stop.value
                stream.operation.suspend()
                try:
                    advance, sent = inner.send, (yield item)
                except BaseException as thrown:
                    advance, sent = inner.throw, thrown
                stream.operation.resume()

    async def iterate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*args, **kwargs)
        with _Stream(prepare(*args, **kwargs)) as stream:
            advance, sent = inner.asend, None
            while True:
                try:
                    item = stream.keep(await advance(sent))
                except StopAsyncIteration:
                    return
                stream.operation.suspend()
                try:
                    advance, sent = inner.asend, (yield item)
                except BaseException as thrown:
                    advance, sent = inner.athrow, thrown
                stream.operation.resume()

    if inspect.iscoroutinefunction(function):
        return call_async
    if inspect.isasyncgenfunction(function):
        return iterate_async
    return iterate if inspect.isgeneratorfunction(function) else call


class _Stream:
    """Gathers what a generator yields into one output."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self._items: list[Any] = []

    def keep(self, item: Any) -> Any:
        self._items.append(item)
        return item

    def __enter__(self) -> "_Stream":
        self.operation.__enter__()
        return self

    def __exit__(self, *failure: Any) -> None:
        if all(isinstance(item, str) for item in self._items):
            self.operation.set_output("".join(self._items))
        elif isinstance(self.operation, ToolCall):
            self.operation.set_output(self._items)
        self.operation.__exit__(*failure)
