"""Finds the tools that an agent's file names: built-ins, and `module:function`."""

from pathlib import Path

from jurat_runtime.importing import imported, summary
from jurat_runtime.tools import files
from jurat_runtime.tools.function_tool import FunctionTool
from jurat_runtime.workspace.agents import Agent
from jurat_runtime.workspace.source import FileError, suggestion

# Built-ins of the file format that this version does not have.
_ABSENT = frozenset(
    {"write_file", "edit_file", "run_shell_command", "web_search", "fetch_page"}
    | {"ask_user_question", "invoke_agent", "run_skill_script"}
)


class Toolbox:
    def __init__(self, agent: Agent, workspace: Path, file_tools: files.FileTools) -> None:
        self.tools: dict[str, FunctionTool] = {}
        self.notes: list[str] = []
        self._agent = agent
        for name in agent.tools:
            if ":" in name:
                self._add(self._imported(name, workspace))
            elif name.lower() in files.NAMES:
                self._add(FunctionTool(getattr(file_tools, name.lower())))
            elif name.lower() in _ABSENT:
                where = f"{agent.path}:{agent.line_of('tools')}"
                self.notes.append(
                    f"{where}: `{name}` is not available, so the agent runs without it."
                )
            else:
                hint = suggestion(name, [*files.NAMES, "module:function"])
                raise self._error(f"unknown tool `{name}`: {hint}")

    def _add(self, tool: FunctionTool) -> None:
        if tool.name in self.tools:
            raise self._error(f"two tools are named `{tool.name}`: rename one.")
        self.tools[tool.name] = tool

    def _imported(self, reference: str, workspace: Path) -> FunctionTool:
        try:
            return FunctionTool(imported(reference, workspace))
        except (Exception, SystemExit) as error:
            cause = summary(error)
            raise self._error(f"the tool `{reference}` cannot be loaded ({cause}).") from None

    def _error(self, message: str) -> FileError:
        return FileError(self._agent.path, self._agent.line_of("tools"), message)
