"""A run while it is being written."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from evalfolio.run_format.models import Header
from evalfolio.run_format.store import write_header
from evalfolio.runner.planning.provenance import now

HEARTBEAT_S = 3.0


class RunWriter:
    """Keeps a run's header current. Leaving without having set a status marks the run interrupted or failed."""

    def __init__(self, folder: Path, header: Header) -> None:
        self.folder, self.header = folder, header
        self._lock = threading.Lock()
        self._done = threading.Event()
        # A thread, so that the run shows signs of life even while a user's code blocks the event loop.
        self._heart = threading.Thread(target=self._beat, name="evalfolio-heartbeat", daemon=True)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.finish(error)

    def start(self) -> Self:
        self.update(status="running", finished_at=None)
        self._heart.start()
        return self

    def finish(self, error: BaseException | None) -> None:
        self._done.set()
        self._heart.join()
        status = self.header.status
        if status == "running":
            status = "failed" if isinstance(error, Exception) else "interrupted"
        try:
            self.update(status=status, finished_at=now())
        except OSError:
            if error is None:  # On a full disk, the first fault is the one to report.
                raise

    def update(self, **changes: Any) -> None:
        with self._lock:
            self.header = self.header.model_copy(update={**changes, "heartbeat_at": now()})
            write_header(self.folder, self.header)

    def _beat(self) -> None:
        while not self._done.wait(HEARTBEAT_S):
            with suppress(OSError):  # Storing the next result reports a disk that stays full.
                self.update()
