"""Runs an agent: ask the model, run the tools that it calls, and repeat until it answers."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import anthropic
from anthropic.types import Message, ToolUseBlock

from jurat import attributes
from jurat.claude import Claude, explained
from jurat.errors import JuratError
from jurat.recording import AgentRun, Recorder, ToolCall, encodable
from jurat_runtime.tools.function_tool import FunctionTool, ToolError
from jurat_runtime.workspace.agents import Agent

RunStatus = Literal["succeeded", "failed", "limited", "cancelled"]
Json = dict[str, Any]

_CACHED = {"cache_control": {"type": "ephemeral"}}
_CUT_SHORT = {
    "max_tokens": "The reply reached `max_tokens`: raise it in the agent's file.",
    "model_context_window_exceeded": "The conversation outgrew the model's context window.",
}


@dataclass(frozen=True)
class Run:
    trace_id: str
    status: RunStatus
    answer: str | None = None
    # Why it did not succeed.
    problem: JuratError | None = None


class _LimitError(JuratError):
    pass


class AgentLoop:
    def __init__(
        self,
        agent: Agent,
        tools: Mapping[str, FunctionTool],
        client: anthropic.AsyncAnthropic,
        recorder: Recorder,
    ) -> None:
        self._agent = agent
        self._tools = tools
        self._claude = Claude(client, recorder)
        self._recorder = recorder

    async def run(self, prompt: str, *, session: str | None = None, user: str | None = None) -> Run:
        """Cancelling the task ends the run, which is then returned as cancelled."""
        agent, prompt = self._agent, encodable(prompt)
        with AgentRun(self._recorder, agent.name, agent.version, session, user) as span:
            span.set_input(prompt)
            try:
                run = Run(span.trace_id, "succeeded", await self._converse(prompt))
                span.set_output(run.answer)
            except asyncio.CancelledError:
                run = Run(span.trace_id, "cancelled", problem=JuratError("The run was cancelled."))
            except _LimitError as limit:
                run = Run(span.trace_id, "limited", problem=limit)
            except JuratError as problem:
                run = Run(span.trace_id, "failed", problem=problem)
            span.span.set_attribute(attributes.RUN_STATUS, run.status)
            if run.problem:
                span.fail(str(run.problem), run.status)
            return run

    async def _converse(self, prompt: str) -> str:
        history: list[Json] = [{"role": "user", "content": [{"type": "text", "text": prompt}]}]
        for steps_left in reversed(range(self._agent.max_steps)):
            reply = await self._ask(history)
            reason = str(reply.stop_reason)
            if reason in ("end_turn", "stop_sequence"):
                return "".join(block.text for block in reply.content if block.type == "text")
            if reason in _CUT_SHORT:
                raise _LimitError(_CUT_SHORT[reason])
            if reason not in ("tool_use", "pause_turn"):
                raise JuratError(f"The model stopped without an answer ({reason}).")
            # Whole and unchanged: a thinking block is bound to everything before it.
            history.append({"role": "assistant", "content": reply.content})
            calls = [block for block in reply.content if block.type == "tool_use"]
            if calls and steps_left:
                results = await asyncio.gather(*map(self._use_tool, calls))
                history.append({"role": "user", "content": results})
        raise _LimitError(
            f"The agent had no answer after {self._agent.max_steps} steps:"
            f" raise `max_steps` in {self._agent.path}."
        )

    async def _ask(self, history: list[Json]) -> Message:
        agent = self._agent
        optional: Json = {
            "tools": [tool.definition for tool in self._tools.values()],
            "output_config": agent.effort and {"effort": agent.effort},
        }
        try:
            return await self._claude.reply(
                model=agent.model,
                max_tokens=agent.max_tokens,
                system=[{"type": "text", "text": agent.system_prompt, **_CACHED}],
                messages=_with_marker(history),
                **{key: value for key, value in optional.items() if value},
            )
        except Exception as error:
            raise explained(error, agent.model, f"`model` in {agent.path}") from error

    async def _use_tool(self, call: ToolUseBlock) -> Json:
        failed = False
        with ToolCall(self._recorder, call.name, call.id) as span:
            span.set_input(call.input)
            try:
                if call.name not in self._tools:
                    raise ToolError(f"There is no tool named {call.name}.")
                result = await self._tools[call.name].call(call.input)
            except Exception as error:
                kind, failed = type(error).__name__, True
                result = str(error) if isinstance(error, ToolError) else f"{kind}: {error}"
                span.fail(result, kind)
            span.set_output(result := encodable(result))
        return {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": result,
            "is_error": failed,
        }


def _with_marker(history: list[Json]) -> list[Json]:
    """A copy with a cache marker after the newest message, so that markers never pile up."""
    for index in reversed(range(len(history))):
        if history[index]["role"] == "user":
            *earlier, newest = history[index]["content"]
            marked = {"role": "user", "content": [*earlier, {**newest, **_CACHED}]}
            return [*history[:index], marked, *history[index + 1 :]]
    return history
