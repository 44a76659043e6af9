"""The options that many commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Workspace = Annotated[
    Path, Option(envvar="JURAT_WORKSPACE", help="The folder that holds .agents/.")
]
Data = Annotated[
    Path | None, Option(envvar="JURAT_DATA", help="Where data is kept; .jurat in the workspace.")
]
AsJson = Annotated[bool, Option("--json", envvar="JURAT_JSON", help="Print JSON and nothing else.")]
ClaudeModel = Annotated[
    str, Option(envvar="JURAT_CLAUDE_MODEL", help="The model that judges and writes.")
]
Project = Annotated[str, Option(envvar="JURAT_PROJECT", help="The project to file traces under.")]
