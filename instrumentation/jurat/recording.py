"""Spans for an agent run, a tool call and a model call. Nothing here raises into the app."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from opentelemetry import context, trace
from opentelemetry.trace import SpanKind, StatusCode

from jurat import attributes as names
from jurat import identity
from jurat.message_shapes import read_messages, read_parts
from jurat.messages import Message, as_text, conventional, plain, text_message
from jurat.quiet import quietly
from jurat.usage import Tokens, read_price_tier, read_usage


@dataclass
class Recorder:
    """Where spans go. With no provider they go to OpenTelemetry's global one."""

    provider: trace.TracerProvider | None = None
    capture_content: bool = True


def encodable(text: str) -> str:
    """A lone surrogate cannot be encoded, and would make the exporter drop the attribute."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class Operation:
    """A span that is current inside a `with` or `async with` block."""

    _kind = SpanKind.INTERNAL

    def __init__(self, recorder: Recorder, operation: str, target: str) -> None:
        self._recorder = recorder
        self._name = f"{operation} {target}"
        self._attributes: dict[str, Any] = {names.OPERATION: operation}
        self._own_identity: dict[str, object] = {}
        self._identity: Mapping[str, str] = {}
        self._outer: tuple[Any, Mapping[str, str]] | None = None
        self.span: trace.Span = trace.INVALID_SPAN

    @property
    def trace_id(self) -> str:
        return trace.format_trace_id(self.span.get_span_context().trace_id)

    def set_input(self, value: object) -> None:
        raise NotImplementedError

    def set_output(self, value: object) -> None:
        raise NotImplementedError

    def fail(self, reason: str, error_type: str) -> None:
        """Mark the span as failed without raising."""
        with quietly():
            self.span.set_attribute(names.ERROR_TYPE, error_type)
            told = encodable(reason) if self._recorder.capture_content else error_type
            self.span.set_status(StatusCode.ERROR, told)

    def start(self) -> None:
        with quietly():
            self._identity = identity.extended(**self._own_identity)
            tracer = trace.get_tracer("jurat", tracer_provider=self._recorder.provider)
            known = {key: value for key, value in self._attributes.items() if value is not None}
            self.span = tracer.start_span(
                self._name, kind=self._kind, attributes={**self._identity, **known}
            )

    def resume(self) -> None:
        """Make the span current. A generator does so only while it runs."""
        self._outer = context.attach(trace.set_span_in_context(self.span)), identity.current.get()
        identity.current.set(self._identity)

    def suspend(self) -> None:
        if self._outer:
            (token, outer_identity), self._outer = self._outer, None
            context.detach(token)
            identity.current.set(outer_identity)

    def end(self, error: BaseException | None) -> None:
        with quietly():
            if error is not None and not isinstance(error, GeneratorExit):
                self.fail(f"{type(error).__name__}: {error}", type(error).__qualname__)
        with quietly():
            self.span.end()

    def __enter__(self) -> Self:
        self.start()
        self.resume()
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        self.suspend()
        self.end(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *failure: Any) -> None:
        self.__exit__(*failure)

    def _set(self, key: str, value: Any) -> None:
        if self.span is trace.INVALID_SPAN:
            self._attributes[key] = value
        elif value is not None:
            self.span.set_attribute(key, value)

    def _set_content(self, key: str, content: Callable[[], object]) -> None:
        if self._recorder.capture_content:
            with quietly():
                self._set(key, encodable(as_text(content())))


class AgentRun(Operation):
    def __init__(
        self,
        recorder: Recorder,
        name: str,
        version: object = None,
        session: object = None,
        user: object = None,
    ) -> None:
        super().__init__(recorder, "invoke_agent", name)
        self._own_identity = {
            names.AGENT_NAME: name,
            # An empty version keeps a sub-agent from inheriting its caller's.
            names.AGENT_VERSION: "" if version is None else version,
            names.SESSION: session,
            names.USER: user,
        }

    def set_input(self, value: object) -> None:
        """Record the question: text, or messages in any provider's shape."""
        self._set_content(names.INPUT_MESSAGES, lambda: _messages(value, "user"))

    def set_output(self, value: object) -> None:
        """Record the answer."""
        self._set_content(names.OUTPUT_MESSAGES, lambda: _messages(value, "assistant"))


class ToolCall(Operation):
    def __init__(self, recorder: Recorder, name: str, call_id: str | None = None) -> None:
        super().__init__(recorder, "execute_tool", name)
        self._attributes |= {names.TOOL_NAME: name, names.TOOL_CALL_ID: call_id}

    def set_input(self, value: object) -> None:
        """Record the arguments."""
        self._set_content(names.TOOL_ARGUMENTS, lambda: value)

    def set_output(self, value: object) -> None:
        """Record the result, which is the evidence that answers are judged against."""
        self._set_content(names.TOOL_RESULT, lambda: "null" if value is None else value)


class ModelCall(Operation):
    _kind = SpanKind.CLIENT

    def __init__(self, recorder: Recorder, model: str, provider: str | None = None) -> None:
        super().__init__(recorder, "chat", model)
        self._attributes |= {names.REQUEST_MODEL: model, names.PROVIDER: provider}

    def set_input(self, value: object, *, system: object = None, tools: object = None) -> None:
        """Record the prompt: text, or messages in any provider's shape."""
        self._set_content(names.INPUT_MESSAGES, lambda: _messages(value, "user"))
        if system:
            self._set_content(names.SYSTEM_INSTRUCTIONS, lambda: _instructions(system))
        if tools:
            self._set_content(names.TOOL_DEFINITIONS, lambda: tools)

    def set_output(self, value: object) -> None:
        """Record a provider's response object, with its id, model and usage, or plain text."""
        self._set_content(names.OUTPUT_MESSAGES, lambda: _messages(value, "assistant"))
        with quietly():
            if isinstance(response := _decoded(value), dict):
                self._set(names.RESPONSE_ID, response.get("id") or response.get("response_id"))
                self._set(names.RESPONSE_MODEL, response.get("model"))
                self._set(names.PRICE_TIER, read_price_tier(response) or None)
                if reason := response.get("stop_reason"):
                    self._set(names.FINISH_REASONS, [reason])
                self._set_tokens(
                    read_usage(response.get("usage") or response.get("usage_metadata"))
                )

    def set_usage(
        self,
        *,
        input_tokens: int,
        output_tokens: int,
        cache_read_tokens: int = 0,
        cache_write_tokens: int = 0,
    ) -> None:
        """Record counts by hand. `input_tokens` includes cache reads and writes."""
        with quietly():
            self._set_tokens(
                Tokens(input_tokens, output_tokens, cache_read_tokens, cache_write_tokens)
            )

    def _set_tokens(self, tokens: Tokens) -> None:
        if tokens.reported:
            for key, value in zip(_TOKEN_NAMES, tokens, strict=True):
                self._set(key, value)


_TOKEN_NAMES = (
    names.INPUT_TOKENS,
    names.OUTPUT_TOKENS,
    names.CACHE_READ_TOKENS,
    names.CACHE_WRITE_TOKENS,
    names.CACHE_WRITE_1H_TOKENS,
    names.REASONING_TOKENS,
    names.WEB_SEARCHES,
)


def _decoded(value: object) -> Any:
    return value if isinstance(value, str) else json.loads(json.dumps(value, default=plain))


def _messages(value: object, role: str) -> Sequence[object]:
    decoded = _decoded(value)
    messages = read_messages(decoded, role)
    if not messages and decoded:
        messages = [text_message(role, as_text(decoded))]
    return conventional(messages)


def _instructions(system: object) -> object:
    return conventional([Message("system", tuple(read_parts(_decoded(system))))])[0]["parts"]
