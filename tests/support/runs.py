"""Invented runs, written as any other program would write them."""

import json
from pathlib import Path


def write_run(run_id, results, *, store="runs", suite="suite", variant=None, day=1, **header):
    """`results` is a list of result dicts, or of bare scores for the cases c000, c001 and so on."""
    folder = Path(store, suite, run_id)
    folder.mkdir(parents=True, exist_ok=True)
    started_at = None if day is None else 1767225600 + 86400 * (day - 1)
    fields = {"id": run_id, "suite": suite, "variant": variant or run_id, "started_at": started_at}
    (folder / "run.json").write_text(json.dumps({"schema": "evalfolio.run.v1", **fields, **header}))
    rows = [row if isinstance(row, dict) else result(f"c{index:03}", row) for index, row in enumerate(results)]
    (folder / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def result(case, score, **fields):
    return {"case": case, "output": f"answer {case} {score}", "scores": {"correct": score}, **fields}


def passing(passes, cases):
    """Scores for `cases` cases, of which the first `passes` pass."""
    return [1] * passes + [0] * (cases - passes)


def with_metrics(**scores):
    """Results for the cases c000, c001 and so on, from a list of scores per metric."""
    rows = zip(*scores.values(), strict=True)
    return [
        {"case": f"c{n:03}", "output": str(n), "scores": dict(zip(scores, row, strict=True))}
        for n, row in enumerate(rows)
    ]
