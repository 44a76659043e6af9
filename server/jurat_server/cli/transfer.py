"""`jurat import` and `jurat export`."""

import sys
from collections import Counter
from itertools import count
from pathlib import Path

from jurat.errors import UsageError
from jurat_collector.otlp import files, replies
from jurat_server.cli import output
from jurat_server.client import Api, connect
from jurat_server.settings import Places

_MOST_PROBLEMS_SHOWN = 20


def import_files(places: Places, paths: list[Path], project: str, as_json: bool) -> None:
    """Reads on past a bad record, line or file, and then exits with an error."""
    sources = [file for path in paths for file in _files_at(path)]
    stored: Counter[str] = Counter()
    problems: list[str] = []
    with connect(places) as api, output.progress() as progress:
        task = progress.add_task("Importing", total=sum(file.stat().st_size for file in sources))
        done = 0
        for file in sources:
            for item in files.read(file):
                if isinstance(item, files.Problem):
                    problems.append(f"{file}{f':{item.line}' if item.line else ''}: {item.reason}")
                    continue
                refused, complaint = _send(api, item, project)
                stored[item.signal] += item.records - refused
                problems += [f"{file}: {complaint}"] if refused else []
                progress.update(task, completed=done + item.file_offset)
            done += file.stat().st_size
    for problem in problems[:_MOST_PROBLEMS_SHOWN]:
        output.tell(problem)
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        output.tell(f"{len(problems) - _MOST_PROBLEMS_SHOWN:,} more problems: --json lists them.")
    _summarise("Imported", stored, as_json, problems=problems)
    if problems:
        sys.exit(UsageError.exit_code)


def export_files(places: Places, folder: Path, trace_ids: list[str], as_json: bool) -> None:
    written: Counter[str] = Counter()
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty: choose a new folder.")
        with connect(places) as api, output.progress() as progress:
            spans = api.get("usage", trace_id=trace_ids, trials="include")["total"]["spans"]
            if trace_ids and not spans:
                raise UsageError(f"There is no trace {trace_ids[0]}.")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            task = progress.add_task("Exporting", total=spans)
            for signal in ("traces", "logs"):
                wanted: dict[str, object] = {"trace_id": trace_ids}
                for number in count(1):
                    page = api.request("GET", f"/api/v1/export/{signal}", params=wanted)
                    if "x-next-cursor" not in page.headers:
                        break
                    (folder / f"{signal}-{number:05}.pb").write_bytes(page.content)
                    written[signal] += int(page.headers["x-records"])
                    wanted["cursor"] = page.headers["x-next-cursor"]
                    progress.update(task, completed=written["traces"])
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from None
    _summarise("Exported", written, as_json)


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    found = sorted(
        file for file in path.rglob("*") if file.is_file() and files.looks_like_otlp(file)
    )
    if not found:
        raise UsageError(f"{path} holds no OTLP files (.pb, .json or .jsonl).")
    return found


def _send(api: Api, batch: files.Batch, project: str) -> tuple[int, str]:
    try:
        return replies.refused_in(api.send_otlp(batch.body, batch.signal, project))
    except UsageError as refusal:
        return batch.records, str(refusal)


def _summarise(verb: str, records: Counter[str], as_json: bool, **more: object) -> None:
    spans, logs = records["traces"], records["logs"]
    text = f"{verb} {spans:,} spans and {logs:,} log records."
    output.result(as_json, {"spans": spans, "log_records": logs, **more}, text)
