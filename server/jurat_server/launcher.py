"""The `jurat` command. It is installed with the light package too, which cannot run it."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from jurat.errors import JuratError

INTERRUPTED = 130


def main() -> None:
    if not all(map(find_spec, ("typer", "chdb", "clickhouse_connect"))):
        print("The jurat command needs the server extra: install jurat[server].", file=sys.stderr)
        sys.exit(2)
    from jurat_server.cli.commands import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # An answer must be shown even where the terminal lacks some of its characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    for part in ("jurat_server", "jurat_judge"):
        logging.getLogger(part).setLevel(logging.INFO)
    with reporting_errors():
        app()


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except JuratError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
