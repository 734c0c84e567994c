"""The zip container of an `.eval` log."""

import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from isal import isal_zlib

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import parse_json
from evalfolio.readers.inspect_ai.samples import MAX_SAMPLE_BYTES, parse_sample

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

MAX_EXPANSION = 1000
"""Times the archive's own size. Any archive may expand to `_ALWAYS_ALLOWED_BYTES`."""

_ALWAYS_ALLOWED_BYTES = 64 << 20
_UTF8_NAME = 0x800
_LOCAL_HEADER = struct.Struct("<26xHH")


class Archive:
    """Members are unpacked here: `zipfile` stops after one Zstandard frame, and puts no bound on what a frame holds."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file = file
        self._path = path
        try:
            with zipfile.ZipFile(file) as listing:
                listed = listing.infolist()
        except (zipfile.BadZipFile, NotImplementedError):
            self._refuse("it is not a whole zip archive")
        # Of two members with one name, the later counts.
        self._members = {member.filename: member for member in listed}
        self._check_expansion()
        self._starts = {member.filename: self._find_data(member) for member in listed}

    def read_log(self) -> dict[str, Any]:
        """Everything but the samples. A run that never ended has only the journal's first entry."""
        member = self._members.get("header.json") or self._members.get("_journal/start.json")
        if member is None:
            self._refuse("it has no header.json")
        log: dict[str, Any] = parse_json(self._unpack(member), f"{self._path}: {member.filename}")
        return log

    def read_samples(self) -> Iterator[dict[str, Any]]:
        for name, member in self._members.items():
            if name.startswith("samples/") and name.endswith(".json"):
                yield parse_sample(self._unpack(member), f"{self._path}: {name}")

    def _check_expansion(self) -> None:
        sizes = [member.file_size for member in self._members.values()]
        allowed = max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * self._path.stat().st_size)
        if sum(sizes) > allowed or max(sizes, default=0) > MAX_SAMPLE_BYTES:
            raise ArtifactError(
                f"{self._path}: unpacks to {sum(sizes) >> 20:,} MiB, over the limit of {MAX_EXPANSION:,} times the "
                f"archive's size or {MAX_SAMPLE_BYTES >> 20} MiB a sample. "
                "If you trust it, turn it into JSON with `inspect log convert --to json`."
            )
        if sum(member.compress_size for member in self._members.values()) > self._path.stat().st_size:
            self._refuse("its members overlap")

    def _find_data(self, member: zipfile.ZipInfo) -> int:
        """No checksum covers names, so the two copies are compared: a damaged one would hide a sample."""
        name = member.orig_filename.encode("utf-8" if member.flag_bits & _UTF8_NAME else "cp437")
        self._file.seek(max(member.header_offset, 0))
        header = self._file.read(_LOCAL_HEADER.size + len(name))
        if header[_LOCAL_HEADER.size :] != name or not name:
            self._refuse("its list of members is damaged")
        return member.header_offset + _LOCAL_HEADER.size + int(sum(_LOCAL_HEADER.unpack_from(header)))

    def _unpack(self, member: zipfile.ZipInfo) -> bytes:
        self._file.seek(self._starts[member.filename])
        try:
            data = self._decompress(self._file.read(member.compress_size), member)
        # isal types its error as an instance.
        except (EOFError, isal_zlib.error, zstd.ZstdError):  # type: ignore[misc]
            data = None
        if data is None or len(data) != member.file_size or isal_zlib.crc32(data) != member.CRC:
            self._refuse(f"{member.filename} does not match its checksum")
        return data

    def _decompress(self, packed: bytes, member: zipfile.ZipInfo) -> bytes:
        """Stops one byte past the stated size, whatever the data holds."""
        room = member.file_size + 1
        if member.compress_type == zipfile.ZIP_STORED:
            return packed
        if member.compress_type == zipfile.ZIP_DEFLATED:
            return isal_zlib.decompressobj(-isal_zlib.MAX_WBITS).decompress(packed, room)
        if member.compress_type != zipfile.ZIP_ZSTANDARD:
            self._refuse(f"{member.filename} is packed with neither deflate nor Zstandard")
        # Nearly every member is one frame, and a file object costs more to make than that frame to unpack.
        first = zstd.ZstdDecompressor()
        data = first.decompress(packed, room)
        return data + zstd.ZstdFile(BytesIO(first.unused_data)).read(room - len(data)) if first.unused_data else data

    def _refuse(self, cause: str) -> NoReturn:
        raise ArtifactError(
            f"{self._path}: not a readable Inspect log ({cause}). If it was cut short, copy it again."
        ) from None


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with path.open("rb") as file:
        yield Archive(file, path)
