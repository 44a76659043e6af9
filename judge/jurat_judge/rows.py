"""Reads the JSON Lines files that `jurat judge` takes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jurat.errors import UsageError
from jurat.evidence import Evidence
from jurat.messages import as_text


class Row(NamedTuple):
    """A row that cannot be read has a `problem`, and still gets its line of output."""

    id: Any
    answer: str = ""
    evidence: tuple[Evidence, ...] = ()
    problem: str = ""


def read_rows(path: Path) -> Iterator[Row]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _row(line, number, path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as UTF-8.") from None


def _row(line: str, number: int, path: Path) -> Row:
    fields: dict[str, Any] = {}
    try:
        fields = _fields(json.loads(line, parse_constant=str), "the row")
        answer, evidence = fields.get("answer"), fields.get("evidence")
        if not isinstance(answer, str):
            raise ValueError("`answer` must be text")
        if not isinstance(evidence, list | str):
            raise ValueError("`evidence` must be a list of texts or of objects")
        entries = [evidence] if isinstance(evidence, str) else evidence
        return Row(fields.get("id", number), answer, tuple(map(read_evidence, entries)))
    except json.JSONDecodeError as error:
        problem = f"not JSON ({error.msg} at column {error.colno}); put one object on each line"
    except (ValueError, RecursionError) as error:
        problem = str(error)
    return Row(fields.get("id", number), problem=f"{path}:{number}: {problem}")


def read_evidence(entry: object) -> Evidence:
    if isinstance(entry, str):
        return Evidence(entry)
    fields = _fields(entry, "an entry of `evidence` that is not text")
    if "result" not in fields:
        raise ValueError("an object in `evidence` needs a `result`")
    texts = (as_text(fields.get(key)) for key in ("result", "tool", "arguments"))
    return Evidence(next(texts), next(texts), next(texts), bool(fields.get("is_error")))


def _fields(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be an object")
    return {key.strip().lower(): item for key, item in value.items()}
