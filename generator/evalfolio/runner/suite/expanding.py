"""Turns a suite with `sweep:` or `ablation:` into variants of one experiment, which the engine runs like any others."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from evalfolio.errors import ConfigError
from evalfolio.runner.options import Options
from evalfolio.runner.planning.provenance import relative_path
from evalfolio.runner.suite.ablations import write_bundles
from evalfolio.runner.suite.bundles import find_bundle
from evalfolio.runner.suite.suites import AblationSettings, Suite, Variant
from evalfolio.runner.suite.sweeps import expand_sweep
from evalfolio.text import did_you_mean


@dataclass(frozen=True)
class Design:
    """A sweep or an ablation: an experiment that has no id yet, since it may carry on an earlier one."""

    name: str
    kind: Literal["sweep", "ablation"]
    settings: dict[str, Any]
    levels: dict[str, dict[str, str]] = field(default_factory=dict)
    """For a sweep: each variant's level of each factor."""
    combinations: int | None = None
    """For a sweep: how many its factors make, sampled or not."""


@contextmanager
def expand(suite: Suite, options: Options) -> Iterator[tuple[Suite, Design | None]]:
    """The suite as it is to be run. Asking for its own variants by name runs them as they are written."""
    settings = suite.settings
    if options.experiment or (options.variants and set(options.variants) <= set(settings.variants)):
        yield suite, None
    elif settings.sweep and settings.ablation:
        place = suite.document.place(["ablation"])
        raise ConfigError(f"{place}: a suite runs a sweep or an ablation, not both. Move one to a file of its own.")
    elif sweep := settings.sweep:
        variants, levels, stated = expand_sweep(suite, sweep, choose_variant(suite, "sweep", sweep.variant))
        combinations = math.prod(map(len, sweep.factors.values()))
        design = Design(sweep.name or f"{settings.name}-sweep", "sweep", stated, levels, combinations)
        yield with_variants(suite, variants), design
    elif settings.ablation:
        with tempfile.TemporaryDirectory(prefix="evalfolio-bundles-", ignore_cleanup_errors=True) as scratch:
            yield _expand_ablation(suite, settings.ablation, Path(scratch), options)
    else:
        yield suite, None


def _expand_ablation(suite: Suite, ablation: AblationSettings, scratch: Path, options: Options) -> tuple[Suite, Design]:
    base = choose_variant(suite, "ablation", ablation.variant)
    folders, components = write_bundles(suite, ablation, find_bundle(suite, base, "ablation"), scratch)
    # Workers get the suite's files under another root, where only a relative path still leads to them.
    paths = {name: relative_path(path, suite.folder) if options.dask else path for name, path in folders.items()}
    variants = {name: with_bundle(suite.settings.variants[base], path) for name, path in paths.items()}
    name = ablation.name or f"{suite.settings.name}-ablation"
    return with_variants(suite, variants), Design(
        name, "ablation", {"components": components, "metric": ablation.metric}
    )


def choose_variant(suite: Suite, key: str, name: str | None) -> str:
    """The variant that the suite's `key` starts from: the one named, or the only one."""
    known, place = suite.settings.variants, suite.document.place([key, "variant"])
    if name is None and len(known) > 1:
        raise ConfigError(f"{place}: the suite has several variants. Name one under {key} as `variant`.")
    if name is not None and name not in known:
        raise ConfigError(f"{place}: there is no variant {name!r}. {did_you_mean(name, known)}")
    return name or next(iter(known))


def with_variants(suite: Suite, variants: dict[str, Variant]) -> Suite:
    return replace(suite, settings=suite.settings.model_copy(update={"variants": variants}))


def with_bundle(variant: Variant, bundle: Path | str) -> Variant:
    return variant.model_copy(update={"bundle": str(bundle)})
