"""Expands a suite's `ablation:` into the bundles to run."""

from pathlib import Path, PurePosixPath

from evalfolio.errors import ConfigError
from evalfolio.runner.suite.bundles import copy_bundle, list_bundle
from evalfolio.runner.suite.suites import AblationSettings, Suite
from evalfolio.runs.designs import FULL, MINIMAL, WITHOUT
from evalfolio.text import did_you_mean

MAX_COMPONENTS = 100


def write_bundles(
    suite: Suite, ablation: AblationSettings, bundle: Path, scratch: Path
) -> tuple[dict[str, Path], list[str]]:
    """Each variant's bundle, written under `scratch`, and the components."""
    files = list_bundle(bundle)
    components = _read_components(suite, ablation, files)
    left_out = {FULL: [], MINIMAL: components} | {WITHOUT + name: [name] for name in components}
    folders = {variant: scratch / str(number) for number, variant in enumerate(left_out)}
    for variant, names in left_out.items():
        copy_bundle(bundle, folders[variant], (file for file in files if not any(_holds(name, file) for name in names)))
    return folders, components


def _read_components(suite: Suite, ablation: AblationSettings, files: list[str]) -> list[str]:
    place = suite.document.place(["ablation", "components"])
    found = list(dict.fromkeys(map(_component_of, files)))
    stated = [PurePosixPath(name.replace("\\", "/")).as_posix() for name in ablation.components]
    for name in stated:
        if not any(_holds(name, file) for file in files):
            raise ConfigError(f"{place}: the bundle has no file or folder {name!r}. {did_you_mean(name, found)}")
    components = list(dict.fromkeys(stated)) or found
    if not components:
        raise ConfigError(f"{place}: the bundle is empty, so there is nothing to leave out. Add files to it.")
    if len(components) > MAX_COMPONENTS:
        raise ConfigError(
            f"{place}: {len(components):,} components are over the limit of {MAX_COMPONENTS}. "
            "List the files and folders to test under `components`."
        )
    return components


def _component_of(file: str) -> str:
    """A file at the top, or an entry of a folder there. A dot folder, where agents keep settings, counts as the top."""
    return "/".join(file.split("/")[: 3 if file.startswith(".") else 2])


def _holds(component: str, file: str) -> bool:
    return PurePosixPath(file).is_relative_to(component)
