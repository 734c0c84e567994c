"""The loaded runs, and finding them by the names that users type."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from evalfolio.config import Config
from evalfolio.errors import ConfigError, SelectionError
from evalfolio.readers.conventions import conventions_of
from evalfolio.run_format import models
from evalfolio.runs.history import SuiteHistory, time_order
from evalfolio.runs.run import Run
from evalfolio.text import did_you_mean

Named = TypeVar("Named")


@dataclass(frozen=True, eq=False)
class Experiment:
    """Runs started together, in the experiment's own order."""

    header: models.ExperimentSettings
    runs: list[Run]

    @property
    def id(self) -> str:
        return self.header.id

    @property
    def name(self) -> str:
        return self.header.name or self.header.id

    @property
    def is_reported(self) -> bool:
        """It has a report of its own. A lone run has the run's, and the runs of a grow have their lineage's."""
        return self.header.kind in ("sweep", "ablation") or (self.header.kind == "plain" and len(self.runs) > 1)


@dataclass(eq=False)
class Library:
    runs: list[Run]
    """Oldest first, production traffic included."""
    config: Config
    lineages: list[models.Lineage] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A message for each file that could not be read."""
    passed_over: list[str] = field(default_factory=list)
    """A message for each table that may be results, but was not read."""
    excluded: dict[str, str] = field(default_factory=dict)
    """Run id to the reason that the configuration gives."""

    def __repr__(self) -> str:
        return f"<Library: {len(self.runs)} runs of {len(self.suites)} suites, {len(self.problems)} problems>"

    @cached_property
    def suites(self) -> dict[str, SuiteHistory]:
        """By name, in name order. Production traffic is not part of any."""
        grouped = _group((run for run in self.runs if run.header.monitor is None), lambda run: run.suite)
        return {name: SuiteHistory(name, grouped[name], self._pinned(name, grouped[name])) for name in sorted(grouped)}

    @property
    def monitored(self) -> list[Run]:
        return [run for run in self.runs if run.header.monitor]

    @cached_property
    def experiments(self) -> list[Experiment]:
        """Oldest first."""
        members = [(run.header.experiment, run) for run in self.runs if run.header.experiment]
        groups = _group(members, lambda member: member[0].id).values()
        return [
            Experiment(group[0][0], [run for _, run in sorted(group, key=lambda member: member[0].position)])
            for group in groups
        ]

    def find_run(self, name: str, *, among: Sequence[Run] | None = None, any_branch: bool = False) -> Run:
        """By id, variant name, unique id prefix, or the path of a file or folder that holds one run.

        A variant name gives its latest run: with `any_branch` the very newest, wherever it ran and however it ended.
        """
        matches = self.matching_runs(name, among=among, any_branch=any_branch)
        if len(matches) == 1:
            return matches[0]
        if not matches:
            known = [label for run in among or self.runs for label in (run.variant, run.id)]
            raise SelectionError(
                f"No run is named {name!r}. {did_you_mean(name, known)} `evalfolio list` shows them all."
            )
        suites = sorted({run.suite for run in matches})
        if len(suites) == len(matches):
            raise SelectionError(
                f"{name!r} is in {len(suites)} suites ({_first_few(suites)}). Choose one with --suite."
            )
        raise SelectionError(
            f"{name!r} matches {len(matches)} runs ({_first_few([run.id for run in matches])}). Give an id."
        )

    def matching_runs(self, name: str, *, among: Sequence[Run] | None = None, any_branch: bool = False) -> list[Run]:
        runs = self.runs if among is None else among
        if among is None and self.config.suite and not os.path.exists(name):
            runs = [run for run in runs if run.suite == self.config.suite]
            if not runs:
                self.find_suite(self.config.suite)

        def find_latest(variants: set[str]) -> list[Run]:
            named = sorted((run for run in runs if run.variant in variants), key=time_order)
            groups = _group(named, lambda run: f"{run.suite}\0{run.variant}").values()
            return [g[-1] if any_branch else SuiteHistory(g[0].suite, g).latest[g[0].variant] for g in groups]

        return (
            [run for run in runs if run.id == name]
            or find_latest({name})
            or ([run for run in runs if _is_within(run.path, Path(name))] if os.path.exists(name) else [])
            or find_latest({run.variant for run in runs if _is_short_for(name, run)})
            or [run for run in runs if name and run.id.startswith(name)]
            or find_latest({run.variant for run in runs if " " in name and set() < _words(name) <= _words(run.variant)})
        )

    def find_pair(self, a: str, b: str, *, among: Sequence[Run] | None = None) -> tuple[Run, Run]:
        """Two runs; a variant that ran several suites is taken from the only suite that it shares with the other."""
        matches = [self.matching_runs(name, among=among) for name in (a, b)]
        shared = {run.suite for run in matches[0]} & {run.suite for run in matches[1]}
        if len(shared) == 1:
            among = [run for side in matches for run in side if run.suite in shared]
            among = list(dict.fromkeys(among))
        return self.find_run(a, among=among), self.find_run(b, among=among)

    def find_suite(self, name: str | None) -> SuiteHistory:
        """Without a name, the only suite."""
        name = name or self.config.suite
        if name is None and len(self.suites) != 1:
            raise SelectionError(f"Name a suite. {did_you_mean('', self.suites)}")
        if name is not None and name not in self.suites:
            raise SelectionError(f"No suite is named {name!r}. {did_you_mean(name, self.suites)}")
        return self.suites[name or next(iter(self.suites))]

    def matching_experiment(self, name: str) -> Experiment | None:
        """By id, name (the newest of that name) or unique id prefix."""
        return _match(name, self.experiments, lambda experiment: (experiment.id, experiment.name), "experiment")

    def find_experiment(self, name: str) -> Experiment:
        if experiment := self.matching_experiment(name):
            return experiment
        known = [label for each in self.experiments for label in (each.name, each.id)]
        raise SelectionError(f"No experiment is named {name!r}. {did_you_mean(name, known)}")

    def matching_lineage(self, name: str) -> models.Lineage | None:
        return _match(name, self.lineages, lambda lineage: (lineage.id, lineage.name), "lineage")

    def find_lineage(self, name: str) -> models.Lineage:
        if lineage := self.matching_lineage(name):
            return lineage
        known = [label for each in self.lineages for label in (each.name, each.id)]
        raise SelectionError(f"No grow lineage is named {name!r}. {did_you_mean(name, known)}")

    def _pinned(self, suite: str, runs: list[Run]) -> Run | None:
        name = self.config.of_suite(suite).baseline
        try:
            return self.find_run(name, among=runs) if name else None
        except SelectionError as error:
            raise ConfigError(f"evalfolio.toml: the baseline of {suite!r}: {error}") from None


def _group(items: Iterable[Named], key: Callable[[Named], str]) -> dict[str, list[Named]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _match(name: str, items: Sequence[Named], labels: Callable[[Named], tuple[str, str]], kind: str) -> Named | None:
    for index in (0, 1):
        if exact := [item for item in items if labels(item)[index] == name]:
            return exact[-1]
    matches = [item for item in items if name and labels(item)[0].startswith(name)]
    if len(matches) > 1:
        ids = _first_few([labels(item)[0] for item in matches])
        raise SelectionError(f"{name!r} matches {len(matches)} {kind}s ({ids}). Give more of the id.")
    return matches[0] if matches else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", name.casefold()))


def _is_short_for(name: str, run: Run) -> bool:
    """The variant in any case, without its provider or what is in brackets; or a name that its path gives."""
    bare = run.variant.partition(" (")[0]
    forms = [run.variant, bare, bare.rpartition("/")[2], *conventions_of(run.format).names_in_path(run.path)]
    return name.casefold().replace(" ", "-") in (form.casefold().replace(" ", "-") for form in forms)


def _is_within(source: Path, path: Path) -> bool:
    source, path = source.resolve(), path.resolve()
    return source.is_relative_to(path) or (source.name == "run.json" and path.parent == source.parent)


def _first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")
