"""Invented sweeps and ablations."""

from support.commands import data_of, evalfolio
from support.runs import result, write_run


def write_experiment(kind, variants, settings=None, *, name="e", tags=None, **header):
    """`variants` maps a name to its results, or to its scores and its cost a result."""
    for position, (variant, rows) in enumerate(variants.items()):
        if isinstance(rows, tuple):
            rows = results(*rows, tags=tags)
        experiment = {
            "id": name,
            "kind": kind,
            "settings": settings or {},
            "position": position,
            "factors": {"f": variant},
        }
        write_run(f"{name}-{header.get('suite', '')}{position}", rows, variant=variant, experiment=experiment, **header)


def results(scores, cost=1, *, tags=None, **other_metrics):
    """For the cases c000, c001 and so on. `cost` is that of each, or a list."""
    costs = cost if isinstance(cost, list) else [cost] * len(scores)
    rows = []
    for number, (score, paid) in enumerate(zip(scores, costs, strict=True)):
        row = result(f"c{number:03}", score, tags=tags[number] if tags else [])
        row["scores"] |= {metric: each[number] for metric, each in other_metrics.items()}
        rows.append(row if paid is None else row | {"usage": {"cost_usd": paid, "llm_calls": 1}})
    return rows


def workloads(variants, tags=None, **settings):
    write_experiment("sweep", variants, settings, tags=tags)
    return data_of("show", "e")["sweep_report"]["workloads"]


def passing(number, total):
    return [1] * number + [0] * (total - number)


def shown(*args):
    """The text of `show`, with the experiment's answer on its second line."""
    return evalfolio("show", "e", *args).stdout


def answer():
    return shown().splitlines()[1]
