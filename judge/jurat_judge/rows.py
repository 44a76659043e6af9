"""Reads the JSON Lines files that `jurat judge` takes."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jurat.errors import UsageError
from jurat.evidence import Evidence
from jurat.messages import as_text

_LABEL_KEYS = ("supported", "faithful", "label")
_LABELS = dict.fromkeys(("true", "1", "yes", "faithful", "supported"), True) | dict.fromkeys(
    ("false", "0", "no", "unfaithful", "unsupported"), False
)


class Row(NamedTuple):
    """A row that cannot be read has a `problem`, and still gets its line of output."""

    id: Any
    answer: str = ""
    evidence: tuple[Evidence, ...] = ()
    question: str = ""
    instructions: str = ""
    # Whether the file calls the answer faithful. The judge is never shown this.
    label: bool | None = None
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
        labels = (_LABELS.get(str(fields.get(key)).strip().lower()) for key in _LABEL_KEYS)
        return Row(
            fields.get("id", number),
            answer,
            tuple(map(read_evidence, entries)),
            as_text(fields.get("question")),
            as_text(fields.get("instructions")),
            next((label for label in labels if label is not None), None),
        )
    except json.JSONDecodeError as error:
        problem = f"not JSON ({error.msg} at column {error.colno}); put one object on each line"
    except (ValueError, RecursionError) as error:
        problem = str(error)
    return Row(fields.get("id", number), problem=f"{path}:{number}: {problem}")


def read_evidence(entry: object) -> Evidence:
    if isinstance(entry, Evidence):
        return entry
    if isinstance(entry, str):
        return Evidence(entry)
    fields = _fields(entry, "an entry of `evidence` that is not text")
    if "result" not in fields:
        raise ValueError("an object in `evidence` needs a `result`")
    texts = (as_text(fields.get(key)) for key in ("result", "tool", "arguments"))
    return Evidence(next(texts), next(texts), next(texts), bool(fields.get("is_error")))


def _fields(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{what} must be an object")
    return {key.strip().lower(): item for key, item in value.items()}
