"""What an optimiser proposes, and making a bundle of it that stays inside its folder."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import parse_json
from evalfolio.runner.suite.bundles import copy_bundle, list_bundle
from evalfolio.text import shorten
from evalfolio.validation.mistakes import describe_invalid

MAX_FILES = 200
MAX_BYTES = 1 << 20

_MAX_DIFF_LINES = 5000
_UNFIT_PART = re.compile(r'(?is)|\.git|git~\d+|(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*[. ]|.*[\x00-\x1f\\:*?"<>|].*')
"""What leads out of a folder, into a repository's own files, or to a device, on any system."""


class Invalid(Exception):
    """The proposal cannot become a bundle. The lineage records why, and goes on."""


class Proposal(BaseModel, frozen=True):
    files: dict[str, str | None]
    """The whole new text of each file that changes, or None to delete it."""
    rationale: str | None = None


def read_proposal(output: Any) -> Proposal:
    """A model may put words or a code fence around the object."""
    try:
        if isinstance(output, str):
            text = output.rpartition("</think>")[2]
            opening = re.search(r'\{\s*"', text)
            output = parse_json(text[opening.start() : text.rfind("}") + 1] if opening else "", "the reply")
        return Proposal.model_validate(output)
    except ArtifactError:
        raise Invalid("The reply holds no complete JSON object.") from None
    except ValidationError as error:
        raise Invalid(f"The reply is not a proposal ({describe_invalid(error)}).") from None


def read_texts(bundle: Path) -> dict[str, str]:
    return {name: (bundle / name).read_text("utf-8-sig", "replace") for name in list_bundle(bundle)}


def apply_proposal(proposal: Proposal, parent: Path, target: Path) -> None:
    """Write the parent's bundle with the changes at `target`. Every path is checked before any is written."""
    texts = {name.removeprefix("./"): text for name, text in proposal.files.items()}
    for name in texts:
        if any(_UNFIT_PART.fullmatch(part) for part in name.split("/")):
            raise Invalid(f"The path {shorten(name, 80)!r} is not a plain path inside the bundle.")
    contents = {name: text.encode(errors="replace") for name, text in texts.items() if text is not None}
    if len(texts) > MAX_FILES or sum(map(len, contents.values())) > MAX_BYTES:
        raise Invalid(f"The proposal is over the limit of {MAX_FILES} files or {MAX_BYTES >> 20} MiB.")
    copy_bundle(parent, target, (name for name in list_bundle(parent) if name not in texts or name in contents))
    for name, content in contents.items():
        try:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(content)
        except OSError as error:
            raise Invalid(f"The file {shorten(name, 80)!r} cannot be written ({error.strerror}).") from None


def diff_bundles(before: Path, after: Path) -> str:
    return "\n".join(_diff_lines(read_texts(before), read_texts(after)))


def _diff_lines(before: dict[str, str], after: dict[str, str]) -> Iterator[str]:
    for name in sorted({*before, *after}):
        if before.get(name) == after.get(name):
            continue
        old, new = before.get(name, "").splitlines(), after.get(name, "").splitlines()
        labels = (f"a/{name}" if name in before else "/dev/null", f"b/{name}" if name in after else "/dev/null")
        if len(old) + len(new) > _MAX_DIFF_LINES:  # difflib takes quadratic time.
            yield f"{name} changed from {len(old):,} to {len(new):,} lines."
        else:
            yield from difflib.unified_diff(old, new, *labels, lineterm="")
