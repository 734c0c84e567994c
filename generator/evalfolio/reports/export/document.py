"""Runs with every result, as one document that is written piece by piece."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalfolio.files.jsonio import dump_json
from evalfolio.privacy.redaction import Redactor
from evalfolio.privacy.results import clean_results
from evalfolio.readers.export import ADDED_KEYS, SCHEMA
from evalfolio.render.csv import csv_line
from evalfolio.render.markdown import as_markdown, markdown_table
from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import spread_data
from evalfolio.reports.export.results_csv import result_columns, result_rows, scored_metrics
from evalfolio.reports.run.data import report_data
from evalfolio.reports.show.cases import costs_of
from evalfolio.reports.show.document import cases_table, overall_document, shared_experiment, show_document
from evalfolio.run_format.models import Metric
from evalfolio.run_format.store import header_data
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.library import Library
from evalfolio.runs.results import configured_batches, with_hashes
from evalfolio.runs.run import Run
from evalfolio.runs.summary import OUTCOMES
from evalfolio.stats.spread import spread_of

_MATRIX_CASES = 1000


@dataclass(frozen=True)
class Export:
    library: Library
    runs: Sequence[Run]
    redactor: Redactor
    text: bool = True
    events: bool = True
    artifacts: bool = True

    def as_json(self) -> Iterator[bytes]:
        """Each variant, case and result has a line of its own."""
        runs, experiment = self.runs, shared_experiment(self.runs)
        opening = {
            "experiment": experiment and experiment.model_dump(exclude={"position", "factors"}),
            "totals": costs_of(runs).data(),
            "report": overall_document(self.library, runs).data if len(runs) > 1 else None,
        }
        yield b'{"schema":"%b","data":%b' % (SCHEMA.encode(), dump_json(opening)[:-1])
        yield from _array("variants", (dump_json(_variant_data(run)) for run in runs))
        yield from _array("cases", map(dump_json, _cases_data(runs)))
        yield from _array("results", (block for run in runs for block in self._result_blocks(run)))
        yield b"}}\n"

    def as_csv(self) -> Iterator[bytes]:
        metrics = scored_metrics(self.runs)
        yield csv_line(result_columns(metrics)).encode()
        for run in self.runs:
            for batch in configured_batches(run):
                rows = result_rows(run, batch.values(), metrics, self.redactor, text=self.text)
                yield "".join(map(csv_line, rows)).encode()

    def as_markdown(self) -> Iterator[bytes]:
        """The report, and then every case, a run at a time."""
        document = show_document(self.library, self.runs, max_cases=_MATRIX_CASES, with_data=False)
        tables = [table for table in document.tables if table.key != "cases"]
        yield as_markdown(replace(document, tables=tables), self.library.config.site_url).encode()
        for run in self.runs:
            if run.columns.cases:
                yield f"\n{markdown_table(cases_table(run))}\n".encode()

    def _result_blocks(self, run: Run) -> Iterator[bytes]:
        trimmed = {
            key for key, is_wanted in (("events", self.events), ("attachments", self.artifacts)) if not is_wanted
        }
        unwanted = trimmed | ADDED_KEYS
        start = dump_json({"run": run.id, "suite": run.suite, "variant": run.variant})[:-1]
        outcomes = run.summary.of(run.primary).result_outcomes.tolist()
        graded: dict[int, dict[str, float | None]] = defaultdict(dict)
        for each in run.reviewed:
            if each.is_changed:
                graded[each.row][each.metric] = each.original
        for batch in configured_batches(run):
            kept = (
                result if unwanted.isdisjoint(result) else {key: result[key] for key in result if key not in unwanted}
                for result in batch.values()
            )
            cleaned = clean_results(kept, self.redactor, text=self.text)
            lines = []
            for (row, result), (line, is_altered) in zip(batch.items(), cleaned, strict=True):
                if is_altered or not trimmed.isdisjoint(result):
                    line = with_hashes(line, run.columns, row, text=self.text)
                before_review = b'"as_graded":%b,' % dump_json(graded[row]) if row in graded else b""
                lines.append(
                    b'%b,"outcome":"%b",%b%b' % (start, OUTCOMES[outcomes[row]].encode(), before_review, line[1:])
                )
            yield b",\n".join(lines)


def _array(key: str, items: Iterable[bytes]) -> Iterator[bytes]:
    yield b',\n"%b":[' % key.encode()
    for number, item in enumerate(items):
        yield (b",\n" if number else b"\n") + item
    yield b"\n]"


def _variant_data(run: Run) -> dict[str, Any]:
    measure = run.columns.measure
    measures = {
        "latency_s": (measure("latency_s"), "seconds"),
        "cost_usd": (run.costs, "usd"),
        "grading_cost_usd": (run.grading_costs, "usd"),
        **{name: (measure(name), "count") for name in ("input_tokens", "output_tokens", "cached_tokens", "llm_calls")},
    }
    # The rest of the suite and the configuration may have settled a scale, and neither goes with the export.
    metrics = {
        name: run.header.metrics.get(name, Metric()).model_copy(
            update={
                "range": scale.range,
                "threshold": scale.threshold,
                "direction": "lower" if scale.lower_is_better else "higher",
            }
        )
        for name, scale in run.scales.items()
    }
    return report_data(run) | {
        "aggregates": {name: spread_data(spread_of(values), unit) for name, (values, unit) in measures.items()},
        "header": header_data(run.header.model_copy(update={"metrics": metrics})),
    }


def _cases_data(runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    for suite in dict.fromkeys(run.suite for run in runs):
        members = [run for run in runs if run.suite == suite]
        grid = CaseGrid(members)
        tags: dict[int, dict[str, None]] = defaultdict(dict)
        rates = {}
        for run in members:
            for tag, cases in run.columns.cohorts.items():
                for index in grid.columns_of(run)[cases].tolist():
                    tags[index][tag] = None
            if primary := run.summary.primary:
                name = run.id if run.variant in rates else run.variant
                rates[name] = grid.spread(run, primary.case_pass_rates)
        for index, case in enumerate(grid.cases):
            pass_rate = {name: rounded(each.item(index)) for name, each in rates.items()}
            yield {"suite": suite, "case": case, "tags": list(tags.get(index, ())), "pass_rate": pass_rate}
