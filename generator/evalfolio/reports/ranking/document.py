"""The report on several variants side by side."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.caveats import gravest_caveats, named_caveats
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, only_if
from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import corrected_data, estimate_data
from evalfolio.reports.diff.document import certainty_label, how_sure
from evalfolio.reports.listing.data import run_entry
from evalfolio.reports.ranking.analysis import Ranking, Standing
from evalfolio.reports.ranking.leader import leader_sentence
from evalfolio.reports.run.tables import PASS_K_NOTE
from evalfolio.runs.run import Run
from evalfolio.stats.intervals import Estimate
from evalfolio.stats.verdict import Verdict
from evalfolio.text import count

MAX_COHORT_COLUMNS = 24
_MAX_CAVEATS = 6
_MAX_PAIR_FIGURES = 16
_KS = (1, 2, 3, 4, 5, 8, 10, 20, 50, 100)


def ranking_document(ranking: Ranking, title: str) -> Document:
    variants = [_standing_data(ranking, standing) for standing in ranking.standings]
    order = {standing.run: place for place, standing in enumerate(ranking.standings)}
    health = ranking.health
    return Document(
        kind="ranking",
        title=title,
        answer=ranking_sentence(ranking),
        data={
            "metric": ranking.metric,
            "variants": [
                run_entry(standing.run) | figures for standing, figures in zip(ranking.standings, variants, strict=True)
            ],
            "pairs": [
                {"a": a.id, "b": b.id} | corrected_data(pair)
                for (a, b), pair in ranking.pairs.items()
                if order[b] < order[a]
            ],
            "health": health and vars(health),
        },
        records=variants,
        notices=list(_notices(ranking)),
        tables=[
            ranking_table(ranking),
            _pairs_table(ranking),
            _cohorts_table(ranking),
            _attempts_table(ranking),
            _health_table(ranking),
        ],
    )


def ranking_sentence(ranking: Ranking) -> Answer:
    if not ranking.ranked:
        if any(standing.estimate.mean is not None for standing in ranking.standings):
            return Answer("No verdict", ": these runs have only summary figures, with no cases to pair.")
        return Answer("No scores", f" to rank by: no result of the {count(len(ranking.runs), 'variant')} has one.")
    leader, *others = ranking.ranked
    name = leader.run.variant
    score = f"{numbers.score(leader.estimate.mean, ranking.scale)} on {phrases.metric_name(ranking.scale)}"
    if others:
        pairs = {each.run.variant: ranking.pairs.get((leader.run, each.run)) for each in others}
        rivals: dict[str, Verdict] = {rival: pair.verdict if pair else "no evidence" for rival, pair in pairs.items()}
        answer = leader_sentence(name, score, rivals, [each.run.variant for each in others if each.rank == leader.rank])
    else:
        alone = "variant" if len(ranking.runs) == 1 else "variant that can be ranked"
        answer = Answer(f"{name} scores {score}", f", and is the only {alone}.")
    gaps = phrases.gaps(leader.run.summary.metrics[leader.metric or ""])
    return replace(answer, rest=f"{answer.rest} For {name}: {gaps}.") if gaps else answer


def _notices(ranking: Ranking) -> Iterator[Notice]:
    if len(ranking.ranked) > 1:
        runner_up, leader = ranking.ranked[1].run, ranking.ranked[0].run
        if (runner_up, leader) in ranking.pairs and (sure := how_sure(ranking.compare(runner_up, leader).effect)):
            yield Notice(
                f"{leader.variant} (B) against {runner_up.variant} (A): {sure}", link=paths.diff_link(runner_up, leader)
            )
    yield from gravest_caveats([each for run in ranking.runs for each in named_caveats(run, run.variant)], _MAX_CAVEATS)


def _standing_data(ranking: Ranking, standing: Standing) -> dict[str, Any]:
    run = standing.run
    best, worst = ranking.possible_ranks(run) if standing.rank else (None, None)
    latency = run.summary.latency
    return {
        "rank": standing.rank,
        "best_rank": best,
        "worst_rank": worst,
        "unranked_because": standing.unranked_because,
        "id": run.id,
        "variant": run.variant,
        **estimate_data(standing.estimate),
        "cost_usd": rounded(run.summary.cost.value, "usd"),
        "mean_latency_s": rounded(latency.mean, "seconds") if latency else None,
    }


def ranking_table(ranking: Ranking) -> Table:
    standings, scale = ranking.standings, ranking.scale
    priced = any(run.summary.cost.value is not None for run in ranking.runs)
    timed = any(run.summary.latency for run in ranking.runs)
    columns = [
        Column("Rank", numeric=True),
        Column("Variant"),
        Column(scale.name, numeric=True),
        Column("Interval", graphic=True),
        Column("95% interval", holds="intervals", numeric=True, minor=True),
        Column("Cases", numeric=True, minor=True),
        Column("Against the leader"),
        *only_if(priced, Column("Cost", numeric=True, minor=True)),
        *only_if(timed, Column("Median latency", numeric=True, minor=True)),
    ]
    rows = []
    for standing, whisker in zip(
        standings, phrases.mean_whiskers((each.estimate for each in standings), scale), strict=True
    ):
        run, estimate = standing.run, standing.estimate
        summary = run.summary
        rows.append(
            [
                _rank_cell(ranking, standing),
                Cell(
                    run.variant,
                    "" if standing.rank else f"(not ranked: {standing.unranked_because})",
                    link=paths.report_page(run),
                ),
                phrases.score_cell(summary.metrics[standing.metric]) if standing.metric else Cell(numbers.UNKNOWN),
                whisker,
                Cell(numbers.score_interval(estimate.low, estimate.high, scale)),
                Cell(numbers.whole(estimate.n or None)),
                against_leader(ranking, run),
                *only_if(priced, phrases.cost_cell(summary.cost, estimated=summary.cost_is_estimated)),
                *only_if(timed, Cell(numbers.seconds(summary.latency.median if summary.latency else None))),
            ]
        )
    note = "In brackets: the ranks that the paired verdicts leave open." if any(row[0].detail for row in rows) else ""
    return Table("ranking", "Ranking", columns, rows, note, variants=[each.run.variant for each in standings])


def _rank_cell(ranking: Ranking, standing: Standing) -> Cell:
    if standing.rank is None:
        return Cell(numbers.UNKNOWN, tone="muted")
    best, worst = ranking.possible_ranks(standing.run)
    return Cell(str(standing.rank), f"({best}–{worst})" if best < worst else "")


def against_leader(ranking: Ranking, run: Run) -> Cell:
    leader = ranking.leader
    if leader is None or (pair := ranking.pairs.get((leader, run))) is None:
        return Cell("leader" if run is leader else "", tone="muted")
    label = ""
    if pair.verdict == "no evidence":
        effect = ranking.compare(leader, run).effect
        label = certainty_label(effect.certainty, effect)
    return phrases.verdict_with_change(pair, ranking.scale, paths.diff_link(leader, run), label)


def _pairs_table(ranking: Ranking) -> Table:
    paired = {run for pair in ranking.pairs for run in pair}
    runs = [standing.run for standing in ranking.standings if standing.run in paired][: ranking.max_paired]
    if len(runs) <= 2:
        return Table("pairs", "", [], [])
    numbered = list(enumerate(runs, 1))
    columns = [Column(str(n), numeric=True, minor=True, hint=run.variant, variant=run.variant) for n, run in numbered]
    terse = len(runs) > _MAX_PAIR_FIGURES
    rows = [
        [phrases.run_cell(b, f"{n}. {b.variant}"), *(_pair_cell(ranking, a, b, terse) for a in runs)]
        for n, b in numbered
    ]
    family = count(next(iter(ranking.pairs.values())).family, "pair")
    note = (
        f"▲ better and ▼ worse hold after Holm's correction for {family}. △ better, unconfirmed and ▽ worse, "
        "unconfirmed hold only for that pair alone. The rest show no evidence."
    )
    variants = [run.variant for run in runs]
    return Table("pairs", "Every pair", [Column("Row against column"), *columns], rows, note, variants=variants)


def _pair_cell(ranking: Ranking, a: Run, b: Run, terse: bool) -> Cell:
    if (pair := ranking.pairs.get((a, b))) is None:
        return Cell()
    about = f"{b.variant} against {a.variant}"
    return phrases.pair_cell(pair, ranking.scale, paths.diff_link(a, b), about, terse=terse)


def _cohorts_table(ranking: Ranking) -> Table:
    scale = ranking.scale
    cohorts = {each.run: each.run.summary.metrics[each.metric].cohorts for each in ranking.standings if each.metric}
    sizes: Counter[str] = Counter()
    for estimates in cohorts.values():
        sizes |= Counter({tag: estimate.n for tag, estimate in estimates.items()})
    tags = sorted(tag for tag, _ in sizes.most_common(MAX_COHORT_COLUMNS))
    means = [mean for each in cohorts.values() for tag in tags if tag in each and (mean := each[tag].mean) is not None]
    low, high = scale.range or (min(means, default=0), max(means, default=1))

    def cell(tag: str, estimate: Estimate | None) -> Cell:
        if estimate is None or estimate.mean is None:
            return Cell(numbers.UNKNOWN, tone="muted")
        share = min(1, max(0, (estimate.mean - low) / (high - low or 1)))
        hint = f"{tag}: {numbers.score_interval(estimate.low, estimate.high, scale)}, {count(estimate.n, 'case')}"
        shade = 1 - share if scale.lower_is_better else share
        return Cell(numbers.score(estimate.mean, scale), link=paths.fragment(cohort=tag), shade=shade, hint=hint)

    rows = [[phrases.run_cell(run), *(cell(tag, each.get(tag)) for tag in tags)] for run, each in cohorts.items()]
    columns = [Column(tag, numeric=True, minor=True, hint=count(sizes[tag], "case")) for tag in tags]
    note = f"The {len(tags)} largest of {len(sizes):,} cohorts." if len(sizes) > len(tags) else ""
    variants = [run.variant for run in cohorts]
    return Table("cohorts", "Cohorts", [Column("Variant"), *columns], rows if tags else [], note, variants=variants)


def _attempts_table(ranking: Ranking) -> Table:
    chances = {each.run: each.run.summary.metrics[each.metric].pass_at_k for each in ranking.standings if each.metric}
    ks = [k for k in _KS if any(k in each for each in chances.values())]
    kinds = [(k, kind) for kind in (0, 1) for k in ks if k > 1 or kind == 0]
    rows = [
        [
            phrases.run_cell(run),
            *(Cell(numbers.percent(each[k][kind].mean if k in each else None)) for k, kind in kinds),
        ]
        for run, each in chances.items()
        if each
    ]
    columns = [Column("Variant"), *(Column(f"pass{'@^'[kind]}{k}", numeric=True, minor=k > 1) for k, kind in kinds)]
    return Table(
        "attempts",
        "Repetitions",
        columns,
        rows,
        PASS_K_NOTE,
        variants=[run.variant for run, each in chances.items() if each],
    )


def _health_table(ranking: Ranking) -> Table:
    health, rows = ranking.health, []
    if health:
        kinds = [
            ("Everybody passes", health.everybody_passes, "all"),
            ("Variants disagree", health.split, "split"),
            ("Nobody passes", health.nobody_passes, "none"),
            *only_if(health.flaky, ("Flip between repetitions", health.flaky, "flaky")),
        ]
        rows = [
            [
                Cell(name, link=paths.fragment(agreement=kind)),
                Cell(f"{number:,}"),
                Cell(numbers.percent(number / health.cases), bar=number / health.cases),
            ]
            for name, number, kind in kinds
        ]
    note = "Only cases on which variants disagree tell them apart. One that nobody passes may expect a wrong answer."
    return Table(
        "health", "Suite health", [Column("Agreement"), Column("Cases", numeric=True), Column("Share")], rows, note
    )
