"""The report on one run or several, down to their cases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalfolio.render import numbers, phrases
from evalfolio.render.document import Cell, Column, Document, Table
from evalfolio.reports.experiments.document import experiment_document
from evalfolio.reports.run.document import report_document
from evalfolio.reports.run.tables import share_of_range
from evalfolio.reports.show.cases import STAGES, CaseFigures, costs_of, variant_record
from evalfolio.run_format import models
from evalfolio.run_format.store import HEADER_FILE
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.library import Experiment, Library
from evalfolio.runs.pairing import positions_in
from evalfolio.runs.results import configured_results
from evalfolio.runs.run import Run

_NOTHING = Cell(numbers.UNKNOWN, tone="muted")
_ROOM_FOR_NAMES = 56


def show_document(library: Library, runs: Sequence[Run], *, max_cases: int, with_data: bool = True) -> Document:
    """Tables of cases hold at most `max_cases` rows. The JSON and CSV hold every case, but only `with_data`."""
    document = overall_document(library, runs)
    by_variant = [variant_record(run) for run in runs]
    by_case = [record for run in runs for record in CaseFigures(run).records()] if with_data else []
    if with_data:
        _add_paths(runs, by_case)
    costs = costs_of(runs)
    facts = [fact for fact in document.facts if fact[0] not in ("Run cost", "Grading cost")]
    tables = [*document.tables]
    if len(runs) > 1:
        tables += [_variants_table(runs, by_variant), _dimensions_table(runs)]
    for suite in dict.fromkeys(run.suite for run in runs):
        members = {number: run for number, run in enumerate(runs, 1) if run.suite == suite and run.columns.cases}
        if members:
            tables += _case_tables(members, max_cases, "" if len(members) == len(runs) else f" of {suite}")
    return replace(
        document,
        kind="show",
        data=document.data | {"totals": costs.data(), "by_variant": by_variant, "by_case": by_case},
        records=by_case or document.records,
        facts=[*facts, *_cost_facts(runs)],
        tables=tables,
    )


def cases_table(run: Run) -> Table:
    """Every case of one run."""
    [table] = _case_tables({1: run}, None, f" of {run.variant} on {run.suite}")
    return table


def overall_document(library: Library, runs: Sequence[Run]) -> Document:
    """The report of a single run; of several, their experiment's, or else their ranking."""
    header = shared_experiment(runs)
    if len(runs) == 1 and not (header and header.kind in ("sweep", "ablation") and _is_all_of(library, header)):
        return report_document(runs[0], library.config)
    if header:
        return experiment_document(Experiment(header, list(runs)))
    document = experiment_document(Experiment(models.ExperimentSettings(id=""), list(runs)))
    title = f"Variants on {phrases.name_list(dict.fromkeys(run.suite for run in runs))}"
    return replace(document, title=title, facts=[], data=document.data | {"experiment": None})


def _is_all_of(library: Library, experiment: models.ExperimentSettings) -> bool:
    """A sweep that was stopped after its first run is still reported as a sweep."""
    return len(library.find_experiment(experiment.id).runs) == 1


def shared_experiment(runs: Sequence[Run]) -> models.ExperimentSettings | None:
    ids = {run.header.experiment and run.header.experiment.id for run in runs}
    return runs[0].header.experiment if len(ids) == 1 else None


def _cost_facts(runs: Sequence[Run]) -> Iterator[tuple[str, Cell]]:
    costs, estimated = costs_of(runs), any(run.summary.cost_is_estimated for run in runs)
    yield "Run cost", phrases.cost_cell(costs.run, estimated=estimated)
    if costs.grading.value is not None:
        yield "Grading cost", phrases.cost_cell(costs.grading)
    if costs.run.value is not None or costs.grading.value is not None:
        yield "Total cost", phrases.cost_cell(costs.total, estimated=estimated)


def _add_paths(runs: Sequence[Run], records: list[dict[str, Any]]) -> None:
    """`path` is the run's folder, or the other tool's file; `files` are those that the case's results name."""
    files: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    places = {}
    for run in runs:
        folder = run.path.parent
        is_folder = run.path.name == HEADER_FILE
        places[run.suite, run.id] = str(folder if is_folder else run.path)
        if is_folder and (folder / "files").is_dir():
            for _, result in configured_results(run):
                named = result.get("files", ())
                for relative in named.values() if isinstance(named, dict) else named:
                    found = [path for path in (folder / relative, folder / "files" / relative) if path.is_file()]
                    files[run.suite, run.id, result["case"]] += map(str, found[:1])
    for record in records:
        record["path"] = places[record["suite"], record["run"]]
        record["files"] = files.get((record["suite"], record["run"], record["case"]))


def _variants_table(runs: Sequence[Run], records: list[dict[str, Any]]) -> Table:
    several_suites = len({run.suite for run in runs}) > 1
    rows = []
    for number, (run, record) in enumerate(zip(runs, records, strict=True), 1):
        costs, estimated = costs_of([run]), run.summary.cost_is_estimated
        row = {
            "#": Cell(str(number)),
            "Variant": phrases.run_cell(run),
            "Suite": Cell(run.suite) if several_suites else _NOTHING,
            "Score": phrases.score_cell(run.summary.primary),
            **_usage_cells(record | {"latency_s": record["mean_latency_s"]}),
            "Cases": phrases.cases_cell(run),
        }
        for name, stage in zip(("Outputs", "Grades"), STAGES, strict=True):
            done = [f"{n:,} {word}" for word in ("executed", "reused") if (n := record[f"{stage}_{word}"])]
            row[name] = Cell(", ".join(done)) if done else _NOTHING
        if costs.total.value is not None:
            row["Total cost"] = phrases.cost_cell(costs.total, estimated=estimated)
        rows.append(row)
    return _table_of("variants", "Variants", rows, note="Latency is the mean; tokens and costs are totals.")


def _dimensions_table(runs: Sequence[Run]) -> Table:
    metrics = defaultdict(list)
    for run in runs:
        for name, metric in run.summary.metrics.items():
            if metric.scale.dimension and metric.estimate.mean is not None:
                metrics[name].append(metric)
    rows = [
        [Cell(name), Cell(metric.run.variant), replace(phrases.score_cell(metric), bar=share_of_range(metric))]
        for name, group in metrics.items()
        for metric in group
    ]
    return Table("dimensions", "Dimensions", [Column("Dimension"), Column("Variant"), Column("Mean")], rows)


def _case_tables(members: dict[int, Run], max_cases: int | None, of_suite: str) -> list[Table]:
    runs = list(members.values())
    grid = CaseGrid(runs)
    is_cut = max_cases is not None and len(grid.cases) > max_cases
    cases = [grid.cases[index] for index in _most_telling(runs, grid)[:max_cases]] if is_cut else grid.cases
    order = "" if not is_cut else ", weakest first" if len(runs) == 1 else ", widest disagreement first"
    records = {}
    for run in runs:
        present = [case for case in positions_in(run.columns, cases).tolist() if case >= 0]
        records[run] = {record["case"]: record for record in CaseFigures(run).records(present)}
    pairs = [(run, records[run][case]) for case in cases for run in runs if case in records[run]][:max_cases]
    rows = [
        {"Case": Cell(record["case"]), "Variant": Cell(run.variant) if len(runs) > 1 else _NOTHING}
        | {"Score": _outcome_cell(run, record), **_usage_cells(record)}
        | {name: _known(record[f"{stage}_stage"]) for name, stage in zip(("Outputs", "Grades"), STAGES, strict=True)}
        for run, record in pairs
    ]
    left_out = sum(len(run.columns.cases) for run in runs) - len(rows)
    per_case = replace(_table_of("cases", f"Cases{of_suite}{order}", rows), left_out=left_out)
    if len(runs) == 1:
        return [per_case]
    by_name = sum(len(run.variant) + 2 for run in runs) <= _ROOM_FOR_NAMES
    headings = [
        Column(run.variant if by_name else f"#{number}", numeric=True, minor=True, variant=run.variant)
        for number, run in members.items()
    ]
    matrix = [[Cell(case), *(_outcome_cell(run, records[run].get(case)) for run in runs)] for case in cases]
    note = "✓ passes, ✗ fails, ~ some repetitions pass." + ("" if by_name else " Numbers are those under Variants.")
    title = f"Cases{of_suite} by variant{order}"
    return [
        Table("matrix", title, [Column("Case", holds="cases"), *headings], matrix, note, len(grid.cases) - len(cases)),
        per_case,
    ]


def _most_telling(runs: Sequence[Run], grid: CaseGrid) -> list[int]:
    """Of the grid's cases: where the runs differ most, and then where they do worst. Unscored counts as worst."""
    merits = []
    for run in runs:
        sign = -1 if run.scale and run.scale.lower_is_better else 1
        merits.append(grid.spread(run, sign * run.per_case(run.scores(run.primary))))
    best, worst = np.fmax.reduce(merits), np.fmin.reduce(merits)
    order: list[int] = np.lexsort((np.nan_to_num(best, nan=-np.inf), np.nan_to_num(worst - best))).tolist()
    return order


def _outcome_cell(run: Run, record: dict[str, Any] | None) -> Cell:
    if record is None:
        return _NOTHING
    outcome = record["outcome"]
    if run.scale is None or record["score"] is None:
        return Cell(outcome, tone="muted")
    mark = {"pass": "✓", "fail": "✗", "flaky": "~"}.get(outcome, "")
    if not run.scale.is_rate:
        figure = numbers.score(record["score"], run.scale)
    else:
        figure = f"{record['passed']}/{record['scored']}" if record["results"] > 1 else ""
    return Cell(f"{mark} {figure}".strip(), tone=phrases.OUTCOME_TONES.get(outcome, ""))


def _usage_cells(record: dict[str, Any]) -> dict[str, Cell]:
    tokens = record["input_tokens"], record["output_tokens"]
    dollars = {
        name: _NOTHING if record[key] is None else Cell(numbers.usd(record[key]))
        for name, key in (
            ("Total cost", "total_cost_usd"),
            ("Run cost", "run_cost_usd"),
            ("Grading cost", "grading_cost_usd"),
        )
    }
    return {
        "Latency": _NOTHING if record["latency_s"] is None else Cell(numbers.seconds(record["latency_s"])),
        "Tokens in/out": _NOTHING if tokens == (None, None) else Cell("/".join(map(numbers.whole, tokens))),
        "Total cost": dollars.pop("Total cost"),
        "Warnings": Cell(f"{record['warnings']:,}", tone="warn") if record["warnings"] else _NOTHING,
        **dollars,
    }


def _known(text: str | None) -> Cell:
    return Cell(text) if text else _NOTHING


def _table_of(key: str, title: str, rows: list[dict[str, Cell]], note: str = "") -> Table:
    """Without the columns that have nothing to say."""
    names = [name for name in (rows[0] if rows else ()) if any(row[name] is not _NOTHING for row in rows)]
    if "Grading cost" not in names and "Run cost" in names:
        names.remove("Run cost")  # It equals the total.
    words, major = ("Case", "Variant", "Suite", "Outputs", "Grades"), ("#", "Case", "Variant", "Suite", "Score")
    columns = [
        Column(name, numeric=name not in words, minor=name not in major, holds="cases" if name == "Case" else "")
        for name in names
    ]
    return Table(key, title, columns, [[row[name] for name in names] for row in rows], note)
