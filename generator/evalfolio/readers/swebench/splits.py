"""SWE-bench's instance ids, and which split a set of them is."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from evalfolio.errors import ArtifactError
from evalfolio.files.decoding import decode_text
from evalfolio.files.jsonio import parse_json
from evalfolio.files.sheets import WORKBOOK_SUFFIXES, read_sheet
from evalfolio.readers.tables.roles import columns_named_for

INSTANCE_ID = r"[\w.-]{1,100}__[\w.-]{1,100}-\d+"
UNKNOWN_SPLIT = "swe-bench"
SPLIT_SIZES = {"swe-bench-verified": 500, "swe-bench-lite": 300, "swe-bench-full": 2294}

_BOARDS = {name: f"swe-bench-{name}" for name in ("verified", "lite", "full", "multimodal", "multilingual")}
_BOARDS |= {"bash-only": "swe-bench-verified", "test": "swe-bench-full"}
# The three splits with a size above come from these owners' repositories. Multilingual also has 300 instances.
_OWNERS = "astropy django matplotlib mwaskom pallets psf pydata pylint-dev pytest-dev scikit-learn sphinx-doc sympy"
_LEVELS_SEARCHED = 4
_LARGEST_ID_LIST = 1 << 20


def repository_of(instance: str) -> str:
    return instance.rpartition("-")[0].replace("__", "/", 1) or instance


def split_named(board: str) -> str | None:
    """The suite that a leaderboard's or a folder's name stands for."""
    return _BOARDS.get(re.sub(r"^swe[-_]?bench[-_ ]", "", board.lower()))


def split_of(instances: Collection[str], size: int) -> str | None:
    """The suite with `size` instances that these could belong to."""
    if not {instance.partition("__")[0] for instance in instances} <= set(_OWNERS.split()):
        return None
    return next((suite for suite, known in SPLIT_SIZES.items() if known == size), None)


def read_case_list(path: Path) -> list[str]:
    """Ids one a line, as a JSON array, as the keys of a JSON object, or in a table's `instance_id` column."""
    ids = [] if path.suffix.lower() in WORKBOOK_SUFFIXES else _read_bare_ids(path)
    if not _are_instances(ids):
        sheet = read_sheet(path)
        ids = [row.get(column) for column in columns_named_for("case", sheet.columns)[:1] for _, row in sheet.rows]
    if not _are_instances(ids):
        raise ArtifactError(f"{path}: not a list of SWE-bench instance ids. Write one id a line, or a JSON array.")
    return sorted({str(instance).strip() for instance in ids})


def find_id_lists(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Files in `folder` and just above it that are named as lists of ids, and are."""
    for parent in [folder, *folder.resolve().parents][:_LEVELS_SEARCHED]:
        for path in sorted(parent.glob("*[iI][dD][sS]*")):
            with suppress(ArtifactError, OSError):
                if path.suffix.lower() in (".json", ".txt", ".csv") and path.stat().st_size < _LARGEST_ID_LIST:
                    yield path, read_case_list(path)


def _read_bare_ids(path: Path) -> list[object]:
    text = decode_text(path.read_bytes(), path).strip()
    if re.match(rf'[\[{{]\s*"{INSTANCE_ID}"', text):
        return list(parse_json(text, path))
    return [line for line in text.splitlines() if line.strip() and not line.startswith("#")]


def _are_instances(ids: Collection[object]) -> bool:
    return bool(ids) and all(isinstance(one, str) and re.fullmatch(INSTANCE_ID, one.strip()) for one in ids)
