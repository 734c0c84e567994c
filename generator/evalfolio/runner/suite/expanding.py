"""Turns a suite with `sweep:` or `ablation:` into variants of one experiment, which the engine runs like any others."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from evalfolio.errors import ConfigError
from evalfolio.run_format.models import ExperimentSettings
from evalfolio.runner.execution.options import Options
from evalfolio.runner.planning.provenance import relative_path
from evalfolio.runner.suite.ablations import write_bundles
from evalfolio.runner.suite.bundles import find_bundle
from evalfolio.runner.suite.suites import Suite, Variant
from evalfolio.runner.suite.sweeps import expand_sweep
from evalfolio.text import did_you_mean

UNNAMED = "unnamed"
"""The id of an experiment until it is known whether it carries an earlier one on."""


@contextmanager
def expand(suite: Suite, options: Options) -> Iterator[tuple[Suite, Options]]:
    """The suite as it is to be run. Asking for its own variants by name runs them as they are written."""
    settings = suite.settings
    if options.experiment or (options.variants and set(options.variants) <= set(settings.variants)):
        yield suite, options
    elif settings.sweep and settings.ablation:
        place = suite.document.place(["ablation"])
        raise ConfigError(f"{place}: a suite runs a sweep or an ablation, not both. Move one to a file of its own.")
    elif settings.sweep:
        variants, levels, design = expand_sweep(
            suite, settings.sweep, choose_variant(suite, "sweep", settings.sweep.variant)
        )
        experiment = ExperimentSettings(
            id=UNNAMED, name=settings.sweep.name or f"{settings.name}-sweep", kind="sweep", settings=design
        )
        yield with_variants(suite, variants), replace(options, experiment=experiment, factors=levels)
    elif settings.ablation:
        base = choose_variant(suite, "ablation", settings.ablation.variant)
        with tempfile.TemporaryDirectory(prefix="evalfolio-bundles-", ignore_cleanup_errors=True) as scratch:
            folders, components = write_bundles(
                suite, settings.ablation, find_bundle(suite, base, "ablation"), Path(scratch)
            )
            # Workers get the suite's files under another root, where only a relative path still leads to them.
            paths = {
                name: relative_path(path, suite.folder) if options.dask else path for name, path in folders.items()
            }
            variants = {name: with_bundle(settings.variants[base], path) for name, path in paths.items()}
            name = settings.ablation.name or f"{settings.name}-ablation"
            design = {"components": components, "metric": settings.ablation.metric}
            experiment = ExperimentSettings(id=UNNAMED, name=name, kind="ablation", settings=design)
            yield with_variants(suite, variants), replace(options, experiment=experiment)
    else:
        yield suite, options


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
