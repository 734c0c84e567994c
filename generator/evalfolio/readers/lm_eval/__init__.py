"""lm-evaluation-harness: a run for each task and group of a results file, with its samples where they were logged."""

from collections.abc import Iterator
from pathlib import Path

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import read_json
from evalfolio.files.large_json import open_spool
from evalfolio.readers.base import Candidate, Claim, RawRun, ReadOptions
from evalfolio.readers.lm_eval.files import find_results, find_samples, is_results, is_samples, names_its_task, task_of
from evalfolio.readers.lm_eval.report import Report
from evalfolio.readers.lm_eval.runs import group_run, lone_samples_run, task_run
from evalfolio.readers.lm_eval.samples import Samples, read_samples


def claim(candidate: Candidate, options: ReadOptions) -> Claim | None:
    path = candidate.path
    if is_results(candidate):
        return Claim([path, *find_samples(path)])
    if not is_samples(candidate):
        return None
    results = find_results(path)
    if results is None:
        return Claim([path])
    return Claim([path, results] if candidate.named else [results, *find_samples(results)])


def read(claim: Claim, options: ReadOptions) -> Iterator[RawRun | ArtifactError]:
    first, *others = claim.files
    if is_results(Candidate(first)):
        yield from _read_report(first, others, every_task=True)
    elif others:
        yield from _read_report(others[0], [first], every_task=False)
    else:
        yield from _read_alone(first)


def _read_alone(path: Path) -> Iterator[RawRun]:
    with open_spool(path) as spool:
        yield lone_samples_run(path, read_samples(path, [], spool))


def _read_report(path: Path, sample_files: list[Path], *, every_task: bool) -> Iterator[RawRun | ArtifactError]:
    report = Report(read_json(path), path)
    samples: dict[str, Samples] = {}
    strays = []
    with open_spool(path) as spool:
        for file in sample_files:
            task = task_of(file) if names_its_task(file) else report.find_task(file.stem)
            try:
                if task is None:
                    strays.append(file)
                    continue
                if task not in report.figures:
                    raise ArtifactError(f"{file}: {path.name} has no task {task!r}. Move the file to another folder.")
                samples[task] = read_samples(file, report.list_filters(task), spool)
            except ArtifactError as error:
                yield error
        for name in report.figures if every_task else samples:
            if report.list_members(name):
                if report.figures[name]:  # A group without figures is only a way to start its tasks.
                    yield group_run(report, name, samples)
            elif report.figures[name] or name in samples:
                yield task_run(report, name, samples.get(name))
    for file in strays:
        yield from _read_alone(file)
