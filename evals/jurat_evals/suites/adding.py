"""Adds cases to a suite's file."""

from collections.abc import Sequence
from pathlib import Path

from jurat.errors import MissingError
from jurat_evals.suites.cases import Case
from jurat_evals.suites.suite import Suite, find_suite, load_suite, new_suite, parse_suite
from jurat_runtime.workspace.source import write_text


def suite_or_new(workspace: Path, name: str, agent: str) -> Suite:
    try:
        return load_suite(find_suite(workspace, name))
    except MissingError:
        return new_suite(workspace, name, agent or name)


def add_cases(suite: Suite, cases: Sequence[Case]) -> list[Case]:
    """Returns them as the file now has them."""
    text = suite.with_cases(cases)
    written = parse_suite(text, suite.path)
    write_text(suite.path, text)
    return written.cases[len(suite.cases) :]
