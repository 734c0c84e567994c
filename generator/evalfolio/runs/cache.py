"""Results of earlier work, kept in the user's cache folder. Losing it costs only time."""

import os
import pickle
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from xxhash import xxh3_128, xxh3_128_hexdigest

from evalfolio.files.atomic import write_atomically
from evalfolio.files.jsonio import dump_json

_KEEP_SECONDS = 14 * 86400
_TOO_NEW_NS = 2_000_000_000


def key_of(*parts: Any) -> str:
    return xxh3_128_hexdigest(dump_json(parts))


def recall(name: str) -> Any:
    """What was last stored under `name` by this very code, else None."""
    try:
        code, value = pickle.loads(_path(name).read_bytes())
    except Exception:  # A damaged entry can fail to unpickle in any way, and is simply a miss.
        return None
    return value if code == _code_key() else None


def remember(name: str, value: Any) -> None:
    with suppress(OSError):
        write_atomically(_path(name), pickle.dumps((_code_key(), value), pickle.HIGHEST_PROTOCOL))


def forget_old_entries() -> None:
    """At most once a day, remove what has not been written for two weeks."""
    stamp, now = _folder() / "pruned", time.time()
    with suppress(OSError):
        if not stamp.exists() or stamp.stat().st_mtime < now - 86400:
            stamp.touch()
            for path in _folder().glob("*.entry"):
                if path.stat().st_mtime < now - _KEEP_SECONDS:
                    path.unlink()


def stamp_of(paths: Sequence[Path]) -> str | None:
    """Changes whenever the files do. None while one is so new that another write could leave its times the same."""
    stats = [path.stat() for path in paths]
    if any(time.time_ns() - stat.st_ctime_ns < _TOO_NEW_NS for stat in stats):
        return None
    marks = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, str(stat.st_ino)) for stat in stats]
    return key_of([str(path) for path in paths], marks)


def content_key(paths: Sequence[Path]) -> str:
    digest = xxh3_128()
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while block := file.read(1 << 18):
                digest.update(block)
            digest.update(dump_json([path.parts[-3:], file.tell()]))
    return digest.hexdigest()


def _folder() -> Path:
    return Path(os.environ.get("EVALFOLIO_CACHE") or user_cache_path("evalfolio"))


def _path(name: str) -> Path:
    return _folder() / f"{key_of(name)}.entry"


@cache
def _code_key() -> str:
    """The version number is not enough: installs from git share one."""
    marks = []
    for parent, folders, names in os.walk(str(files("evalfolio")), followlinks=True):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            stat = os.stat(f"{parent}/{name}")  # noqa: PTH116
            marks.append((name, stat.st_size, stat.st_mtime_ns))
    return key_of(marks)
