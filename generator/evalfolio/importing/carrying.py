"""What an imported copy needs besides its runs to give the same figures: the reviews and the settings."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalfolio.config import CONFIG_FILE, Config, find_config, read_config
from evalfolio.errors import ArtifactError
from evalfolio.files.atomic import write_atomically
from evalfolio.files.jsonio import dump_json
from evalfolio.files.markers import REVIEWS_FOLDER
from evalfolio.privacy.redaction import Redactor
from evalfolio.runs.reviews import find_review_files, read_reviews

_FIGURE_SETTINGS = {"default_branch", "rule", "min_cases", "aliases", "suites", "prices", "exclude"}


def carry_settings(config: Config, store: Path) -> list[str]:
    """Write the settings into the store if a build from it would find none. Returns what the user should know."""
    wanted, found = _figure_settings(config), find_config([store])
    if not wanted or _figure_settings(read_config(found)) == wanted:
        return []
    if found:
        return [f"A build from {store} uses {found}, whose settings differ from the source's. Merge the two files."]
    lines = "".join(f"{name} = {_as_toml(value)}\n" for name, value in wanted.items())
    write_atomically(store / CONFIG_FILE, lines.encode())
    return [f"Copied the source's settings ({', '.join(wanted)}) to {store / CONFIG_FILE}."]


def carry_reviews(
    paths: Sequence[Path], sources: Sequence[Path], store: Path, redactor: Redactor, *, text: bool
) -> set[int]:
    """Add to the store the reviews that a build from it would not find. Returns the hashes of all reviewed work."""
    reviewed, within_reach = set(), find_review_files([store], [])
    for file in dict.fromkeys([*find_review_files(paths, sources), *within_reach]):
        with suppress(ArtifactError):  # Loading has named the damaged file.
            reviews = list(read_reviews(file, redactor))
            reviewed |= {int(review.output_hash, 16) for review in reviews}
            if file not in within_reach:
                left_out = set() if text else {"note"}
                lines = [dump_json(review.model_dump(exclude_defaults=True, exclude=left_out)) for review in reviews]
                _add_lines(store / REVIEWS_FOLDER / file.name, lines)
    return reviewed


def _add_lines(path: Path, lines: list[bytes]) -> None:
    stored = path.read_bytes().splitlines() if path.exists() else []
    known = set(stored)
    if new := [line for line in lines if line not in known]:
        write_atomically(path, (line + b"\n" for line in [*stored, *new]))


def _figure_settings(config: Config) -> dict[str, Any]:
    return config.model_dump(include=_FIGURE_SETTINGS, exclude_unset=True, exclude_none=True)


def _as_toml(value: Any) -> str:
    """Apart from tables, TOML spells values as JSON does."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(item)}" for key, item in value.items()) + "}"
    return dump_json(value).decode()
