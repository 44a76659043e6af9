"""Reads a workspace file's YAML into a model, and says where it is wrong."""

import codecs
import os
import re
import shutil
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from jurat.errors import UsageError

Model = TypeVar("Model", bound=BaseModel)

_FENCE = re.compile(r"^---[ \t]*$", re.MULTILINE)
# Blank lines, headings and comments may stand above the front matter.
_PREAMBLE = re.compile(r"(?:[ \t]*(?:#.*|<!--.*-->[ \t]*)?\n)*")


class FileError(UsageError):
    def __init__(self, path: Path, line: int, message: str) -> None:
        super().__init__(f"{path}:{line}: {message}")


class Document(NamedTuple):
    front_matter: Any
    body: str
    # The lines of the file above the body.
    body_offset: int


def _names(value: Any) -> Any:
    return re.findall(r"[^,;\s]+", value) if isinstance(value, str) else value


# A list, or one line with commas.
Names = Annotated[list[str], BeforeValidator(_names)]


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    return sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() in suffixes and p.is_file())


def suggestion(word: str, known: list[str]) -> str:
    close = get_close_matches(word, known, 1)
    return f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(known)}."


def read_text(path: Path, most_mib: int = 1) -> str:
    try:
        if path.stat().st_size > most_mib * 1024 * 1024:
            raise FileError(path, 1, f"the file is over {most_mib} MiB: shorten it.")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "this is not UTF-8 text: save the file as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def write_text(path: Path, text: str) -> None:
    """Keeps the BOM and the line endings that the file has."""
    before = path.read_bytes() if path.exists() else b""
    text = re.sub(r"\r?\n", "\r\n" if b"\r\n" in before else "\n", text)
    bom = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    replace_file(path, bom + text.encode(errors="replace"))


def replace_file(path: Path, content: bytes) -> None:
    """All at once, so that a run never reads half of an edit."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def parse_markdown(text: str, path: Path) -> Document:
    start = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
    opening = _FENCE.match(text, start)
    # Under a heading, a line of dashes is front matter only if a key follows it.
    if opening and text[:start].strip() and not re.match(r"\s*[\w-]+:", text[opening.end() :]):
        opening = None
    if not opening:
        return _document(None, text, 0)
    lines_above = text.count("\n", 0, start)
    closing = _FENCE.search(text, opening.end())
    if not closing:
        raise FileError(
            path, lines_above + 1, "the front matter is never closed: add a `---` line."
        )
    yaml = "\n" * lines_above + text[opening.end() : closing.start()]
    return _document(parse_yaml(yaml, path), text, closing.end())


def _document(front_matter: Any, text: str, body_start: int) -> Document:
    body = text[body_start:].lstrip()
    return Document(front_matter, body.rstrip(), text.count("\n", 0, len(text) - len(body)))


def parse_yaml(text: str, path: Path) -> Any:
    try:
        return YAML().load(text)
    except RecursionError:
        raise FileError(path, 1, "the YAML nests too deeply.") from None
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = " ".join(str(getattr(error, "problem", None) or error).split())
        if "mapping values" in problem:
            problem += " (put quotes around a value that holds `: `)"
        elif "'\\t'" in problem:
            problem = "a tab is used for indentation (use spaces)"
        raise FileError(path, mark.line + 1 if mark else 1, f"invalid YAML: {problem}.") from None


def validated(model: type[Model], mapping: Any, path: Path, line: int = 1) -> Model:
    """Keys match in any letter case, with `-` or a space for `_`. An empty value is no value."""
    if not isinstance(mapping, CommentedMap | None):
        raise FileError(path, line, "expected lines of the form `key: value`.")
    lines = key_lines(mapping)
    known = list(model.model_fields)
    values: dict[str, Any] = {}
    for written, value in (mapping or {}).items():
        key = _normal(written)
        if key not in known:
            raise FileError(path, lines[key], f"unknown key `{written}`: {suggestion(key, known)}")
        if key in values:
            raise FileError(path, lines[key], f"`{key}` is given twice.")
        if value is not None:
            values[key] = value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key, message = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        problem = "is missing" if first["type"] == "missing" else f"is not valid: {message}"
        raise FileError(path, lines.get(key, line), f"`{key}` {problem}.") from None


def key_lines(mapping: Any) -> dict[str, int]:
    """A key that is merged in from an anchor has no line of its own, and gets the mapping's."""
    if not mapping:
        return {}
    own = mapping.lc.data or {}
    return {_normal(key): own.get(key, [mapping.lc.line])[0] + 1 for key in mapping}


def _normal(key: object) -> str:
    return re.sub(r"[-\s]+", "_", str(key).strip().lower())
