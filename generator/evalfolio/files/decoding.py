"""Bytes as text."""

import math
from functools import lru_cache

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import as_utf8

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode_text(data: bytes, where: object) -> str:
    """Text in one of the encodings that editors and Excel save."""
    from charset_normalizer import from_bytes

    # Rating how plausible the text looks is turned off: it takes some UTF-8, such as code, for Windows-1252.
    best = from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if best is None:
        raise ArtifactError(f"{where}: not text in a known encoding. Save it as UTF-8.")
    return str(best).removeprefix("\ufeff")


@lru_cache(maxsize=1)  # Every reader asks about one file in turn.
def peek_text(head: bytes) -> str:
    """A file's opening, which may end within a character. Good for recognising the file, not for reading it."""
    return as_utf8(head).decode()
