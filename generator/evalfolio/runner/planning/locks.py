"""Keeping a second process out of a run that is being written."""

from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout


def lock_run(folder: Path, shard: tuple[int, int] | None, held: ExitStack) -> bool:
    """Lock the run, or this shard of it, until `held` closes or the process dies. False if it is already locked."""
    path = folder / (f".lock{shard[0]}" if shard else ".lock")
    lock = FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        return False
    held.callback(_unlock, lock, path)
    return True


def _unlock(lock: FileLock, path: Path) -> None:
    with suppress(OSError):  # Windows cannot remove an open file, and filelock removes it there.
        path.unlink()
    lock.release()
