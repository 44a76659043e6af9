"""`jurat rebuild`."""

from jurat.figures import cost
from jurat_server.cli import output
from jurat_server.client import connect
from jurat_server.settings import Places


def rebuild_history(places: Places, as_json: bool) -> None:
    with connect(places) as api, output.progress() as progress:
        before = api.get("usage", trials="include")["total"]
        task = progress.add_task("Rebuilding", total=before["traces"])
        cursor: str | None = ""
        while cursor is not None:
            page = api.request("POST", "/api/v1/rebuild", params={"cursor": cursor}).json()
            progress.advance(task, page["traces"])
            cursor = page["next_cursor"]
        after = api.get("usage", trials="include")["total"]
    output.result(
        as_json,
        {"before": before, "after": after},
        f"Rebuilt {after['traces']:,} traces. Cost: {cost(before)} before, {cost(after)} now."
        f" Unpriced calls: {before['unpriced_calls']:,} before, {after['unpriced_calls']:,} now.",
    )
