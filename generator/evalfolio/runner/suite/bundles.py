"""Bundles: folders of prompts, skills and settings that a variant is given."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from evalfolio.errors import ConfigError
from evalfolio.runner.planning.provenance import list_files
from evalfolio.runner.suite.suites import Suite


def find_bundle(suite: Suite, variant: str, key: str) -> Path:
    """The bundle that the suite's `key` works on."""
    settings, place = suite.settings, suite.document.place([key])
    name = settings.variants[variant].bundle or settings.bundle
    if name is None:
        raise ConfigError(f"{place}: {key} needs a bundle. Give the variant {variant!r} `bundle: FOLDER`.")
    if settings.variants[variant].kind == "outputs":
        raise ConfigError(f"{place}: saved outputs do not change with the bundle. Name a variant that runs.")
    if not (suite.folder / name).is_dir():
        raise ConfigError(f"{place}: there is no folder {name} for the bundle. Paths start at the suite's folder.")
    return suite.folder / name


def list_bundle(bundle: Path) -> list[str]:
    return [file.relative_to(bundle).as_posix() for file in list_files(bundle)]


def copy_bundle(source: Path, target: Path, names: Iterable[str] | None = None) -> None:
    """Copy all files, or those named. A link becomes a plain file, so nothing can be written through the copy."""
    target.mkdir(parents=True, exist_ok=True)
    for name in list_bundle(source) if names is None else names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, target / name)
