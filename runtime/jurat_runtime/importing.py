"""Imports what an agent's file names as `module:object`."""

import importlib
import sys
from operator import attrgetter
from pathlib import Path
from typing import Any

from jurat_runtime.workspace.snapshot import IMPORT_ROOTS, module_of


def imported(reference: str, workspace: Path) -> Any:
    # Last, so that a file in the workspace cannot stand in for a library that Jurat uses.
    for root in IMPORT_ROOTS:
        if (folder := str((workspace / root).resolve())) not in sys.path:
            sys.path.append(folder)
    module = importlib.import_module(module_of(reference))
    try:
        return attrgetter(name := reference.partition(":")[2])(module)
    except AttributeError:
        # The file shows when an installed module has the same name as the workspace's.
        raise ImportError(f"{module.__file__} has no `{name}`") from None


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {next(iter(str(error).splitlines()), '')}"
