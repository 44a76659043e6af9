"""Runs an agent: ask the model, run the tools that it calls, and repeat until it answers."""

import asyncio
from collections.abc import Mapping
from typing import Any

import anthropic
from anthropic.types import Message, ToolUseBlock

from jurat.claude import Claude, explained
from jurat.errors import JuratError
from jurat.recording import Recorder, ToolCall, encodable
from jurat_runtime.runs import LimitError
from jurat_runtime.tools.function_tool import Tool, ToolError, failure_text
from jurat_runtime.workspace.agents import Agent

Json = dict[str, Any]

_CACHED = {"cache_control": {"type": "ephemeral"}}
_CUT_SHORT = {
    "max_tokens": "The reply reached `max_tokens`: raise it in the agent's file.",
    "model_context_window_exceeded": "The conversation outgrew the model's context window.",
}


class AgentLoop:
    def __init__(
        self,
        agent: Agent,
        tools: Mapping[str, Tool],
        client: anthropic.AsyncAnthropic,
        recorder: Recorder,
    ) -> None:
        self._agent = agent
        self._tools = tools
        self._claude = Claude(client, recorder)
        self._recorder = recorder

    async def __call__(self, prompt: str) -> str:
        history: list[Json] = [{"role": "user", "content": [{"type": "text", "text": prompt}]}]
        for steps_left in reversed(range(self._agent.max_steps)):
            reply = await self._ask(history)
            reason = str(reply.stop_reason)
            if reason in ("end_turn", "stop_sequence"):
                return "".join(block.text for block in reply.content if block.type == "text")
            if reason in _CUT_SHORT:
                raise LimitError(_CUT_SHORT[reason])
            if reason not in ("tool_use", "pause_turn"):
                raise JuratError(f"The model stopped without an answer ({reason}).")
            # Whole and unchanged: a thinking block is bound to everything before it.
            history.append({"role": "assistant", "content": reply.content})
            calls = [block for block in reply.content if block.type == "tool_use"]
            if calls and steps_left:
                results = await asyncio.gather(*map(self._use_tool, calls))
                history.append({"role": "user", "content": results})
        raise LimitError(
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
                result, failed = failure_text(error), True
                span.fail(result, type(error).__name__)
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
