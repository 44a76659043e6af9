"""Brings the tables up to date by running the numbered files in `migrations/`."""

from pathlib import Path

from jurat.errors import UsageError
from jurat_collector.store.connection import Store

MIGRATIONS = Path(__file__).with_name("migrations")

_TABLE_SETTINGS = ", ".join(
    [
        # An acknowledged span survives a power cut only with all three.
        "fsync_after_insert = 1",
        "fsync_part_directory = 1",
        "min_rows_to_fsync_after_merge = 1",
        # A compact part needs a tenth of the syncs of a wide one.
        "min_bytes_for_wide_part = 268435456",
        # Each merge compresses everything again, so small parts wait a little for company.
        "merge_selector_small_parts_min_count = 100",
        "merge_selector_small_parts_max_age = 8",
        "auto_statistics_types = ''",
        # A merged part is synced, so its sources need not wait minutes for removal.
        "old_parts_lifetime = 1",
        "cleanup_delay_period = 2",
        "cleanup_delay_period_random_add = 1",
        "max_cleanup_delay_period = 10",
    ]
)


def migrate(store: Store, migrations: Path = MIGRATIONS) -> None:
    """A crash may interrupt a file, so each statement in one must be safe to run twice."""
    store.command(
        "CREATE TABLE IF NOT EXISTS migrations (number UInt32) ENGINE = MergeTree"
        f" ORDER BY number SETTINGS {_TABLE_SETTINGS}"
    )
    applied = store.rows("SELECT max(number) AS number FROM migrations")[0]["number"]
    files = {int(file.name.partition("_")[0]): file for file in migrations.glob("*.sql")}
    if applied > max(files):
        raise UsageError(
            f"The data is in format {applied}, and this Jurat reads up to {max(files)}:"
            " upgrade Jurat, or choose another folder with --data."
        )
    for number in sorted(number for number in files if number > applied):
        script = files[number].read_text("utf-8").replace("{table_settings}", _TABLE_SETTINGS)
        for statement in filter(str.strip, script.split(";\n")):
            store.command(statement)
        store.insert("migrations", {"number": [number]})
