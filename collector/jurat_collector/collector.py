"""The collector's parts, started and stopped in the right order."""

from pathlib import Path

from jurat.prices import PriceList
from jurat_collector.backlog import Backlog
from jurat_collector.intake import Intake
from jurat_collector.settler import Settler
from jurat_collector.store.connection import Store
from jurat_collector.store.schema import migrate


class Collector:
    def __init__(self, directory: Path, prices: PriceList) -> None:
        self.store = Store(directory)
        try:
            migrate(self.store)
        except BaseException:
            self.store.close()
            raise
        backlog = Backlog()
        self.settler = Settler(self.store, prices, backlog)
        self.intake = Intake(self.store, self.settler, backlog)

    def close(self) -> None:
        """Everything acknowledged is settled before this returns."""
        self.intake.close()
        self.settler.close()
        self.store.close()
