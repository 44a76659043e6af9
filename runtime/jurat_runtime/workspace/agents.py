"""`.agents/agents/NAME.md`: front matter, then the instructions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from jurat.errors import UsageError
from jurat_runtime.workspace.source import (
    FileError,
    key_lines,
    read_markdown,
    read_text,
    suggestion,
    validated,
)

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_MAX_STEPS = 20

_NOT_ACTED_ON = ("skills", "agency_level", "permission_mode", "mcp_servers")


def _names(value: Any) -> Any:
    return re.findall(r"[^,;\s]+", value) if isinstance(value, str) else value


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class _FrontMatter(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = ""
    display_name: str = ""
    description: str = ""
    tools: Annotated[list[str], BeforeValidator(_names)] = []
    model: Annotated[str, BeforeValidator(_lowered)] = ""
    default_model: Annotated[str, BeforeValidator(_lowered)] = ""
    max_steps: int | None = Field(None, ge=1)
    max_turns: int | None = Field(None, ge=1)
    max_tokens: int = Field(8192, ge=1)
    effort: Annotated[
        Literal["low", "medium", "high", "xhigh", "max"] | None, BeforeValidator(_lowered)
    ] = None
    quick_prompts: list[Any] = []
    skills: Any = None
    agency_level: Any = None
    permission_mode: Any = None
    mcp_servers: Any = None
    entrypoint: str = ""
    url: str = ""


@dataclass(frozen=True)
class Agent:
    name: str
    path: Path
    system_prompt: str
    model: str
    tools: tuple[str, ...]
    tools_line: int
    max_steps: int
    max_tokens: int
    effort: str | None
    # What the workspace asks for and a run will not do. The user is told of each.
    notes: tuple[str, ...]

    @property
    def version(self) -> str:
        shape = self.system_prompt, self.model, self.tools, self.max_steps, self.max_tokens
        return sha256(repr((shape, self.effort)).encode()).hexdigest()[:8]


def load_agent(workspace: Path, name: str) -> Agent:
    folder = workspace / ".agents" / "agents"
    files = _markdown_in(folder)
    if not files:
        raise UsageError(
            f"There are no agents in {folder}: add {name}.md there, or use --workspace."
        )
    named = [(_name_of(path), path) for path in files]
    matches = [path for found, path in named if found == name]
    matches = matches or [path for found, path in named if name.lower() in _lower(found, path.stem)]
    if not matches:
        known = sorted({found for found, _ in named})
        raise UsageError(f"There is no agent named `{name}`: {suggestion(name, known)}")
    if len(matches) > 1:
        raise UsageError(f"Both {matches[0]} and {matches[1]} are named `{name}`: rename one.")
    return _read(matches[0], workspace)


def _lower(*names: str) -> set[str]:
    return {name.lower() for name in names}


def _markdown_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() == ".md" and p.is_file())


def _name_of(path: Path) -> str:
    """A broken file breaks nothing else, and goes by its file name."""
    with suppress(UsageError):
        return validated(_FrontMatter, read_markdown(path).front_matter, path).name or path.stem
    return path.stem


def _read(path: Path, workspace: Path) -> Agent:
    document = read_markdown(path)
    keys = validated(_FrontMatter, document.front_matter, path)
    lines = key_lines(document.front_matter)
    if keys.entrypoint or keys.url:
        line = lines.get("entrypoint") or lines["url"]
        raise FileError(path, line, "outside agents cannot be run here: have them send OTLP.")
    if not document.body:
        raise FileError(path, 1, "there are no instructions: write them below the front matter.")
    provider, _, model = (keys.model or keys.default_model or DEFAULT_MODEL).rpartition("/")
    if provider not in ("", "anthropic"):
        line = lines.get("model") or lines["default_model"]
        raise FileError(path, line, f"the loop runs Claude only: use, say, {DEFAULT_MODEL}.")
    home = workspace / ".agents"
    if guardrails := _markdown_in(home / "guardrails"):
        raise UsageError(
            f"{guardrails[0]} cannot be enforced, as this version has no guardrails,"
            " so the agent was not run: move the file away to run without it."
        )
    notes = [
        f"{path}:{lines[key]}: `{key}` is not acted on." for key in _NOT_ACTED_ON if key in lines
    ]
    notes += [f"{rule}: rules are not applied." for rule in _markdown_in(home / "rules")]
    context = read_text(home / "AGENTS.md").strip() if (home / "AGENTS.md").is_file() else ""
    if "{secrets:" in document.body + context:
        notes.append(f"{path}: `{{secrets:NAME}}` is not filled in, and is sent as it stands.")
    return Agent(
        name=keys.name or path.stem,
        path=path,
        system_prompt="\n\n".join(filter(None, [document.body, context])),
        model=model,
        tools=tuple(dict.fromkeys(keys.tools)),
        tools_line=lines.get("tools", 1),
        max_steps=keys.max_steps or keys.max_turns or DEFAULT_MAX_STEPS,
        max_tokens=keys.max_tokens,
        effort=keys.effort,
        notes=tuple(notes),
    )
