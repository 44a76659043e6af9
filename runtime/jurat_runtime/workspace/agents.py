"""`.agents/agents/NAME.md`: front matter, then the instructions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from jurat.defaults import CLAUDE_MODEL
from jurat.errors import MissingError, UsageError
from jurat_runtime.workspace.source import (
    FileError,
    Names,
    files_in,
    key_lines,
    parse_markdown,
    read_text,
    suggestion,
    validated,
)

FOLDER = ".agents/agents"
CONTEXT_FILE = ".agents/AGENTS.md"
DEFAULT_MAX_STEPS = 20

_NOT_ACTED_ON = ("skills", "agency_level", "permission_mode", "mcp_servers")
_LOOP_KEYS = ("tools", "max_steps", "max_turns", "max_tokens", "effort")


def _shaped(pattern: str, example: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"write it as {example}")
        return value

    return AfterValidator(check)


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class _FrontMatter(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = ""
    display_name: str = ""
    description: str = ""
    tools: Names = []
    model: Annotated[str, BeforeValidator(_lowered)] = ""
    default_model: Annotated[str, BeforeValidator(_lowered)] = ""
    max_steps: int | None = Field(None, ge=1)
    max_turns: int | None = Field(None, ge=1)
    max_tokens: int = Field(8192, ge=1)
    effort: Annotated[
        Literal["low", "medium", "high", "xhigh", "max"] | None, BeforeValidator(_lowered)
    ] = None
    quick_prompts: list[Any] = []
    skills: Names = []
    agency_level: Any = None
    permission_mode: Any = None
    mcp_servers: Any = None
    entrypoint: Annotated[str, _shaped(r"[\w./-]+:[\w.]+", "module:object")] = ""
    url: Annotated[str, _shaped(r"(?i)https?://[^\s/]\S*", "http://HOST/PATH")] = ""
    headers: dict[str, Annotated[str, _shaped("[ -~]*", "one line of ASCII")]] = {}


@dataclass(frozen=True)
class Agent:
    name: str
    path: Path
    description: str
    instructions: str
    # The project's AGENTS.md.
    context: str
    # An outside agent's is what its file says that it uses, if anything.
    model: str
    tools: tuple[str, ...]
    skills: tuple[str, ...]
    max_steps: int
    max_tokens: int
    effort: str | None
    # An outside agent has one of these two.
    entrypoint: str
    url: str
    headers: dict[str, str]
    key_lines: dict[str, int]
    # What the workspace asks for and a run will not do. The user is told of each.
    notes: tuple[str, ...]
    # Its number, once it has been stored.
    version: str = ""

    @property
    def system_prompt(self) -> str:
        return "\n\n".join(filter(None, [self.instructions, self.context]))

    @property
    def is_outside(self) -> bool:
        return bool(self.entrypoint or self.url)

    def line_of(self, key: str) -> int:
        return self.key_lines.get(key, 1)


def agent_files(workspace: Path) -> list[tuple[str, Path]]:
    """Each with its agent's name."""
    return [(_name_of(path), path) for path in files_in(workspace / FOLDER, ".md")]


def find_agent(workspace: Path, name: str) -> Path:
    if not (named := agent_files(workspace)):
        raise MissingError(
            f"There are no agents in {workspace / FOLDER}: add {name}.md there, or use --workspace."
        )
    matches = [path for found, path in named if found == name]
    matches = matches or [path for found, path in named if name.lower() in _lower(found, path.stem)]
    if not matches:
        known = sorted({found for found, _ in named})
        raise MissingError(f"There is no agent named `{name}`: {suggestion(name, known)}")
    if len(matches) > 1:
        raise UsageError(f"Both {matches[0]} and {matches[1]} are named `{name}`: rename one.")
    return matches[0]


def load_agent(workspace: Path, name: str) -> Agent:
    """Read afresh, so that an edit applies to the next run."""
    if guardrails := files_in(workspace / ".agents" / "guardrails", ".md"):
        raise UsageError(
            f"{guardrails[0]} cannot be enforced, as this version has no guardrails,"
            " so the agent was not run: move the file away to run without it."
        )
    path = find_agent(workspace, name)
    return parse_agent(read_text(path), path, workspace)


def parse_agent(text: str, path: Path, workspace: Path) -> Agent:
    document = parse_markdown(text, path)
    keys = validated(_FrontMatter, document.front_matter, path)
    lines = key_lines(document.front_matter)
    is_outside = bool(keys.entrypoint or keys.url)
    if keys.entrypoint and keys.url:
        raise FileError(path, lines["url"], "give either `entrypoint` or `url`.")
    if not document.body and not is_outside:
        raise FileError(path, 1, "there are no instructions: write them below the front matter.")
    named = keys.model or keys.default_model or ("" if is_outside else CLAUDE_MODEL)
    provider, _, model = named.rpartition("/")
    if provider not in ("", "anthropic") and not is_outside:
        line = lines.get("model") or lines["default_model"]
        raise FileError(path, line, f"the loop runs Claude only: use, say, {CLAUDE_MODEL}.")
    ignored = [
        *_NOT_ACTED_ON,
        *(_LOOP_KEYS if is_outside else ()),
        *(() if keys.url else ["headers"]),
    ]
    notes = [f"{path}:{lines[key]}: `{key}` is not acted on." for key in ignored if key in lines]
    rules = files_in(workspace / ".agents" / "rules", ".md")
    notes += [f"{rule}: rules are not applied." for rule in rules]
    shared = workspace / CONTEXT_FILE
    context = read_text(shared).strip() if shared.is_file() else ""
    if "{secrets:" in document.body + context:
        notes.append(f"{path}: `{{secrets:NAME}}` is not filled in, and is sent as it stands.")
    return Agent(
        name=keys.name or path.stem,
        path=path,
        description=keys.description,
        instructions=document.body,
        context=context,
        model=model,
        tools=tuple(dict.fromkeys(keys.tools)),
        skills=tuple(name for name in keys.skills if re.fullmatch(r"\w[\w.-]*", name)),
        max_steps=keys.max_steps or keys.max_turns or DEFAULT_MAX_STEPS,
        max_tokens=keys.max_tokens,
        effort=keys.effort,
        entrypoint=keys.entrypoint,
        url=keys.url,
        headers=keys.headers,
        key_lines=lines,
        notes=tuple(notes),
    )


def with_instructions(text: str, path: Path, instructions: str) -> str:
    """An agent's file, with all that stands above its instructions kept."""
    above = text.split("\n")[: parse_markdown(text, path).body_offset]
    return "\n".join([*above, instructions.strip(), ""])


def _lower(*names: str) -> set[str]:
    return {name.lower() for name in names}


def _name_of(path: Path) -> str:
    """A broken file breaks nothing else, and goes by its file name."""
    with suppress(UsageError):
        front_matter = parse_markdown(read_text(path), path).front_matter
        return validated(_FrontMatter, front_matter, path).name or path.stem
    return path.stem
