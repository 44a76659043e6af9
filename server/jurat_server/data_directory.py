"""The folder that holds the data. One process owns it, and others find that process through it."""

from pathlib import Path

from filelock import FileLock, Timeout

from jurat.errors import UsageError
from jurat_runtime.outbox import Outbox


class InUseError(UsageError):
    pass


class DataDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / "lock", thread_local=False)
        self._address = path / "server-url"
        if "?" in str(path.resolve()):
            raise UsageError(
                f"ClickHouse cannot open {path}, as it has a `?`: choose another --data."
            )
        try:
            # Traces hold prompts and tool results, so only their owner may read them.
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(path.iterdir()):
                (path / ".gitignore").write_text("*\n")
            self.outbox = Outbox(path / "outbox")
        except OSError as error:
            raise self._unusable(error) from None

    def acquire(self) -> None:
        try:
            self._lock.acquire(timeout=0)
            self._address.unlink(missing_ok=True)
        except Timeout:
            owner = f"the server at {url}" if (url := self.address()) else "another command"
            raise InUseError(
                f"{self.path} is in use by {owner}: stop that, or choose another --data."
            ) from None
        except OSError as error:
            raise self._unusable(error) from None

    def release(self) -> None:
        self._address.unlink(missing_ok=True)
        self._lock.release()

    def is_owned(self) -> bool:
        try:
            self.acquire()
        except InUseError:
            return True
        self.release()
        return False

    def announce(self, url: str) -> None:
        self._address.write_text(url)

    def address(self) -> str:
        """The owner's URL, if it serves other commands."""
        try:
            return self._address.read_text().strip()
        except OSError:
            return ""

    def _unusable(self, error: OSError) -> UsageError:
        return UsageError(
            f"Cannot keep data in {self.path} ({error.strerror}): choose another --data."
        )
