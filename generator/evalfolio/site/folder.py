"""The output folder. New files wait in a staging folder, so the old site stays whole until the new one is."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from evalfolio.errors import ArtifactError, OutputError
from evalfolio.files.atomic import cannot_write, write_atomically
from evalfolio.files.jsonio import dump_json, read_json
from evalfolio.files.markers import SITE_MANIFEST

Marks = dict[str, str]
"""Path in the site to the hash of its content; to "" where the name is already that hash."""

_STAGING = ".evalfolio-staging"
_ARRIVING = ("?", -1)


class SiteFolder:
    def __init__(self, root: Path, previous: Mapping[str, tuple[str, int]]) -> None:
        self.root = root
        self._previous = previous
        self._staging = root / _STAGING

    def has(self, path: str, mark: str = "") -> bool:
        """Whether the old site has this very file, or it is staged under its hash."""
        if path in self._previous:
            with suppress(OSError):
                if self._previous[path] == (mark, os.path.getsize(f"{self.root}/{path}")):
                    return True
        return not mark and os.path.exists(self._staged(path))

    def put(self, path: str, content: bytes, *, named_by_content: bool = False) -> str:
        mark = "" if named_by_content else xxh3_64_hexdigest(content)
        if not self.has(path, mark):
            self._stage(path, content)
        return mark

    def read(self, path: str) -> bytes:
        staged = self._staged(path)
        return Path(staged if os.path.exists(staged) else self.root / path).read_bytes()

    def commit(self, marks: Marks) -> int:
        """Make the site exactly these files, removing only what an earlier build wrote. Returns its size."""
        staged = set(os.listdir(self._staging))
        arriving = [path for path in marks if _staged_name(path) in staged]
        for path in arriving:
            if path not in self._previous and os.path.lexists(f"{self.root}/{path}") and path != ".nojekyll":
                raise OutputError(
                    f"{self.root / path}: evalfolio did not write this file, and will not replace it. Move it away."
                )
        # Listed before they arrive, so that a build that is killed now leaves no file that nobody owns.
        self._write_manifest({**self._previous, **dict.fromkeys(arriving, _ARRIVING)})
        for folder in {os.path.dirname(path) for path in arriving}:
            self._inside(folder).mkdir(parents=True, exist_ok=True)
        files = {path: self._previous[path] for path in marks.keys() - set(arriving)}
        # Data before pages, and new pages before those that will link to them.
        for path in sorted(arriving, key=lambda path: (path.endswith(".html"), path in self._previous)):
            files[path] = marks[path], os.path.getsize(self._staged(path))
            os.replace(self._staged(path), f"{self.root}/{path}")
        self._remove(self._previous.keys() - marks.keys())
        self._write_manifest(files)
        return sum(size for _, size in files.values())

    def _remove(self, paths: set[str]) -> None:
        for path in paths:
            with suppress(OutputError):
                (self._inside(os.path.dirname(path)) / os.path.basename(path)).unlink(missing_ok=True)
        for folder in sorted({parent for path in paths for parent in Path(path).parents[:-1]}, reverse=True):
            with suppress(OSError, OutputError):
                self._inside(str(folder)).rmdir()

    def _inside(self, folder: str) -> Path:
        resolved = (self.root / folder).resolve()
        if not resolved.is_relative_to(self.root.resolve()):
            raise OutputError(f"{self.root / folder}: leads outside the site. Remove that link.")
        return resolved

    def _stage(self, path: str, content: bytes) -> None:
        try:
            with open(self._staged(path), "wb") as file:
                file.write(content)
        except OSError as error:
            raise cannot_write(self.root, error) from None

    def _staged(self, path: str) -> str:
        return f"{self._staging}/{_staged_name(path)}"

    def _write_manifest(self, files: Mapping[str, tuple[str, int]]) -> None:
        self._stage(SITE_MANIFEST, dump_json({"schema": "evalfolio.site.v1", "files": files}, sort_keys=True))
        os.replace(self._staged(SITE_MANIFEST), self.root / SITE_MANIFEST)


def _staged_name(path: str) -> str:
    return xxh3_64_hexdigest(path.encode())


@contextmanager
def open_site(root: Path) -> Iterator[SiteFolder]:
    """Builds into one folder take turns. A first build that fails leaves nothing behind."""
    lock = Path(tempfile.gettempdir(), f"evalfolio-{xxh3_64_hexdigest(os.fsencode(root.resolve()))}.lock")
    with FileLock(lock):
        manifest, existed = root / SITE_MANIFEST, root.exists()
        previous = _read_manifest(root)
        if not previous:
            write_atomically(manifest, b'{"files": {}}')
        shutil.rmtree(root / _STAGING, ignore_errors=True)
        (root / _STAGING).mkdir()
        try:
            yield SiteFolder(root, previous)
        finally:
            shutil.rmtree(root / _STAGING, ignore_errors=True)
            if not previous and not (root / "index.html").exists() and not _read_manifest(root):
                manifest.unlink()
                if not existed:
                    root.rmdir()


def _read_manifest(root: Path) -> dict[str, tuple[str, int]]:
    manifest = root / SITE_MANIFEST
    if root.exists() and not root.is_dir():
        raise OutputError(f"{root}: is a file, and a site is a folder. Choose another with -o.")
    if not manifest.exists():
        foreign = sorted(path.name for path in root.glob("[!.]*") if path.name != "CNAME")
        if foreign:
            raise OutputError(
                f"{root}: holds files that evalfolio did not write, such as {foreign[0]}. Nothing was changed. "
                "Choose a new or empty folder with -o."
            )
        return {}
    try:
        return {path: (mark, size) for path, (mark, size) in read_json(manifest)["files"].items()}
    except (ArtifactError, AttributeError, LookupError, TypeError, ValueError):
        raise OutputError(
            f"{manifest}: is damaged, so the site's own files cannot be told from others. "
            f"Delete {root} or choose another folder."
        ) from None
