"""The state database's parts, opened together."""

from jurat_server.data_directory import DataDirectory
from jurat_server.state.database import open_database
from jurat_server.state.eval_runs import EvalRuns
from jurat_server.state.notes import Notes
from jurat_server.state.versions import Versions


class State:
    def __init__(self, directory: DataDirectory) -> None:
        self.engine = open_database(directory.path)
        self.versions = Versions(self.engine)
        self.notes = Notes(self.engine)
        self.eval_runs = EvalRuns(self.engine, directory.path)
