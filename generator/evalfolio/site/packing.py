"""Data files. Each is a classic script, the one thing that a page opened from disk may load."""

import binascii

from isal import isal_zlib
from xxhash import xxh3_128_hexdigest

from evalfolio.site.folder import SiteFolder

OPENING, CLOSING = b'evalfolio.receive("', b'");\n'


def deflated(content: bytes) -> bytes:
    """In base64. The checksum of the zlib format lets the page notice a damaged file."""
    return binascii.b2a_base64(isal_zlib.compress(content, 1), newline=False)


def pack(json: bytes) -> bytes:
    return OPENING + deflated(json) + CLOSING


def unpack(content: bytes) -> bytes:
    return isal_zlib.decompress(binascii.a2b_base64(content[len(OPENING) : -len(CLOSING)]))


def put_shared(folder: SiteFolder, json: bytes) -> str:
    """Store under a name made from the content, so that what many runs share is stored once."""
    path = f"data/{xxh3_128_hexdigest(json)[:24]}.js"
    if not folder.has(path):
        folder.put(path, pack(json), named_by_content=True)
    return path
