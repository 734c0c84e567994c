"""The reading half of the Python API. Each function mirrors a command, and takes its options by the same names."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalfolio.analysis.comparison import Comparison
from evalfolio.analysis.run import Run
from evalfolio.config import Config, find_config, read_config
from evalfolio.errors import SelectionError
from evalfolio.library import Library, load_library
from evalfolio.library.sources import Progress, no_progress
from evalfolio.names import did_you_mean

if TYPE_CHECKING:
    from evalfolio.site.building import BuiltSite

PathLike = str | os.PathLike[str]
DEFAULT_STORE = "runs"


def load(*paths: PathLike, config: PathLike | None = None, **settings: Any) -> Library:
    """Read every run at or under `paths` (default: `runs`), in any format.

    `settings` are top-level keys of `evalfolio.toml`, such as `suite`, `columns` or `rule`, and override the file.
    """
    return load_library(*resolve(paths, config, settings))


def compare(
    a: Run | PathLike, b: Run | PathLike, *paths: PathLike, metric: str | None = None, **settings: Any
) -> Comparison:
    """B against A. Each is a run, or its id, variant or path; names are looked for under `paths`."""
    if not (isinstance(a, Run) and isinstance(b, Run)):
        names = [str(side) for side in (a, b) if not isinstance(side, Run)]
        library = load_naming(names, paths, settings.pop("config", None), settings)
        if len(names) == 2:
            a, b = library.find_pair(*names)
        else:
            a, b = (side if isinstance(side, Run) else library.find_run(str(side)) for side in (a, b))
    if metric and metric not in {*a.scales, *b.scales}:
        raise SelectionError(f"Neither run has the metric {metric!r}. {did_you_mean(metric, [*b.scales, *a.scales])}")
    comparison = Comparison(a, b, metric)
    if comparison.obstacle:
        shared = [name for name in b.scales if not Comparison(a, b, name).obstacle]
        remedy = (
            f"Try --metric {shared[0]}."
            if shared
            else "Grade both with one scorer (`evalfolio score`), or alias the metric in evalfolio.toml."
        )
        raise SelectionError(
            f"No verdict: {comparison.obstacle}. {remedy if a.columns.cases and b.columns.cases else ''}".strip()
        )
    return comparison


def build(
    *paths: PathLike,
    out: PathLike = "site",
    single_file: bool = False,
    strict: bool = False,
    live: bool = False,
    config: PathLike | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> "BuiltSite":
    """Write the site for `paths` into the folder `out`, or with `single_file` into one HTML file.

    With `live`, an open Home page reloads itself after each later build.
    """
    from evalfolio.site.building import build_site
    from evalfolio.site.single_file import build_single_file

    inputs, configured = resolve(paths, config, settings)
    if single_file:
        return build_single_file(inputs, configured, Path(out), strict=strict, progress=progress)
    return build_site(inputs, configured, Path(out), strict=strict, live=live, progress=progress)


def load_naming(
    names: list[str],
    paths: tuple[PathLike, ...],
    config: PathLike | None,
    settings: dict[str, Any],
    progress: Progress = no_progress,
) -> Library:
    """The library in which to find `names`: what is under `paths`, and those of the names that are paths themselves."""
    named = [name for name in names if _is_path(name, paths)]
    use_store = not paths and (len(named) < len(names) or not names)
    places = (*paths, *[DEFAULT_STORE] * use_store, *named)
    if use_store and not Path(DEFAULT_STORE).exists():
        raise SelectionError(
            f"There is no folder {DEFAULT_STORE!r} to look for runs in. Say where they are with --from PATH."
        )
    return load_library(*resolve(places, config, settings), choose_suite=True, progress=progress)


def resolve(
    paths: tuple[PathLike, ...], config: PathLike | None, settings: dict[str, Any]
) -> tuple[list[Path], Config]:
    """The paths to read, and the configuration that goes with them."""
    places = [Path(path) for path in paths or [DEFAULT_STORE]]
    return places, read_config(Path(config) if config else find_config(places)).overridden(**settings)


def _is_path(name: str, paths: tuple[PathLike, ...]) -> bool:
    """A bare word that happens to be a folder here, as an agent's often is, is still a variant's name."""
    if not os.path.exists(name):
        return False
    path = Path(name)
    is_bare = path.name == name and not path.suffix
    return not is_bare or (path / "run.json").exists() or not (paths or Path(DEFAULT_STORE).exists())
