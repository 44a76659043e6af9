"""Runs an agent that is not ours: a Python object, or an HTTP endpoint."""

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from jurat import attributes, identity
from jurat.defaults import LOOPBACK_HOSTS
from jurat.errors import BusyError, JuratError, UnavailableError, UsageError
from jurat.message_shapes import read_parts
from jurat.messages import Message, as_text
from jurat_runtime.importing import imported, summary
from jurat_runtime.tools.function_tool import in_thread
from jurat_runtime.workspace.agents import Agent
from jurat_runtime.workspace.source import FileError

_ANSWER_KEYS = ("answer", "output", "response", "text", "content")
_MOST_REPLY_BYTES = 8 * 1024 * 1024
# Model clients raise their own classes, under the same names.
_OUTAGES = frozenset({"APIConnectionError", "APITimeoutError"})
_CONFIGURATION_STATUSES = (401, 403, 404, 405)


class PythonAgent:
    """A function of the prompt, a LangGraph graph, or a pydantic-ai agent."""

    def __init__(self, agent: Agent, workspace: Path) -> None:
        try:
            self._object = imported(agent.entrypoint, workspace)
        except (Exception, SystemExit) as error:
            cause = f"`{agent.entrypoint}` cannot be loaded ({summary(error)})."
            raise FileError(agent.path, agent.line_of("entrypoint"), cause) from None
        if not (callable(self._object) or {"ainvoke", "run_sync"} & set(dir(self._object))):
            cause = f"`{agent.entrypoint}` is no function, LangGraph graph or pydantic-ai agent."
            raise FileError(agent.path, agent.line_of("entrypoint"), cause)

    async def __call__(self, prompt: str) -> str:
        try:
            return _answer_in(await self._ask(prompt))
        except (Exception, SystemExit) as error:
            raise _explained(error) from error

    async def _ask(self, prompt: str) -> Any:
        target = self._object
        if hasattr(target, "ainvoke"):
            thread = identity.current.get().get(attributes.SESSION) or os.urandom(8).hex()
            state = await target.ainvoke(
                {"messages": [{"role": "user", "content": prompt}]},
                {"configurable": {"thread_id": thread}},
            )
            return state["messages"][-1].content
        if hasattr(target, "run_sync"):
            return await target.run(prompt)
        result = await in_thread(lambda: target(prompt))
        if inspect.isasyncgen(result):
            return "".join([as_text(piece) async for piece in result])
        if inspect.isgenerator(result):
            return await in_thread(lambda: "".join(map(as_text, result)))
        return await result if inspect.isawaitable(result) else result


class HttpAgent:
    """Is sent `{"prompt", "session"}` and a `traceparent` header."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._secrets: list[str] = []
        self._http = httpx.AsyncClient(
            headers={key: self._with_secrets(value) for key, value in agent.headers.items()},
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None),
            trust_env=urlsplit(agent.url).hostname not in LOOPBACK_HOSTS,
        )

    async def __call__(self, prompt: str) -> str:
        context: dict[str, str] = {}
        TraceContextTextMapPropagator().inject(context)
        asked = {"prompt": prompt, "session": identity.current.get().get(attributes.SESSION)}
        url, body = self._agent.url, bytearray()
        try:
            async with self._http.stream("POST", url, json=asked, headers=context) as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _MOST_REPLY_BYTES:
                        raise JuratError("The agent's reply is over 8 MiB.")
        except httpx.HTTPError as error:
            raise UnavailableError(f"{url} did not answer ({type(error).__name__}).") from None
        reply = httpx.Response(200, content=bytes(body), default_encoding=response.encoding or "")
        if not response.is_success:
            said = " ".join(self._masked(reply.text).split())[:200]
            raise _kind_of(response.status_code)(f"{url} answered {response.status_code}: {said}")
        if "json" in response.headers.get("content-type", ""):
            with suppress(ValueError):
                return self._masked(_answer_in(reply.json()))
        return self._masked(reply.text)

    def _with_secrets(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            variable = f"JURAT_SECRET_{match[1].upper()}"
            if not os.environ.get(variable):
                line = self._agent.line_of("headers")
                raise FileError(self._agent.path, line, f"{match[0]} is not set: set {variable}.")
            self._secrets.append(os.environ[variable])
            return os.environ[variable]

        return re.sub(r"\{secrets:(\w+)\}", value, text)

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text


def _answer_in(result: Any) -> str:
    if isinstance(result, dict):
        result = next((result[key] for key in _ANSWER_KEYS if key in result), result)
    if isinstance(result, list) and any(
        isinstance(b, dict) and b.get("type") == "text" for b in result
    ):
        return Message("assistant", tuple(read_parts(result))).text
    return as_text(getattr(result, "output", result))


def _kind_of(status: int) -> type[JuratError]:
    """A 500 is the agent's own crash. A gateway's error says nothing about the agent."""
    if status == 429:
        return BusyError
    if status > 500:
        return UnavailableError
    is_misaddressed = status in (*_CONFIGURATION_STATUSES, 415, 422) or 300 <= status < 400
    return UsageError if is_misaddressed else JuratError


def _explained(error: BaseException) -> JuratError:
    """Tells the provider's failure, which is no fault of the agent's, from a crash."""
    for cause in _causes(error):
        status = getattr(cause, "status_code", None)
        if status == 429:
            return BusyError(summary(cause))
        if type(cause).__name__ in _OUTAGES or (isinstance(status, int) and status >= 500):
            return UnavailableError(summary(cause))
        if status in (401, 403):
            return UsageError(f"The agent's provider refused its key. {summary(cause)}")
    return JuratError(summary(error))


def _causes(error: BaseException) -> Iterator[BaseException]:
    waiting, seen = [error], set()
    while waiting:
        if id(cause := waiting.pop()) not in seen:
            seen.add(id(cause))
            yield cause
            waiting += filter(None, [cause.__cause__, *getattr(cause, "exceptions", ())])
