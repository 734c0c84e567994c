"""Noticing that results have changed."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from evalfolio.files.markers import SITE_MANIFEST

_POLL_SECONDS = 1.0


def changes(paths: Sequence[Path], output: Path) -> Iterator[None]:
    """Yields at once, and then whenever a file at or under `paths` has been added, changed or removed."""
    seen = None
    while True:
        if (state := _snapshot(paths, output)) != seen:
            seen = state
            yield
        time.sleep(_POLL_SECONDS)


def _snapshot(paths: Sequence[Path], output: Path) -> dict[Path, tuple[int, int]]:
    files = [path for path in paths if not path.is_dir()]
    for parent, folders, names in (step for path in paths for step in os.walk(path)):
        folders[:] = [] if SITE_MANIFEST in names else [name for name in folders if not name.startswith(".")]
        if SITE_MANIFEST not in names:
            files += [Path(parent, name) for name in names if not name.startswith(".")]
    state = {}
    for file in files:
        with suppress(OSError):
            stat = file.stat()
            if file.absolute() != output.absolute():
                state[file] = stat.st_size, stat.st_mtime_ns
    return state
