"""Seeded, invented histories with everything that makes runs hard to compare."""

import random
from pathlib import Path

from support.runs import write_run

SUITES = ("alpha", "beta", "gamma")
VARIANTS = ("ant", "bee", "cat", "dog")
SETTINGS = """
[aliases.metrics]
old_main = "main"
[aliases.variants]
beetle = "bee"
"""


def write_odd_history(seed):
    """Each suite has its own kind of metric. Each run may gain, lose or edit cases, lack scores, or be on a branch."""
    rng = random.Random(seed)
    Path("evalfolio.toml").write_text(SETTINGS)
    skills = {variant: rng.choice([0.15, 0.5, 0.6, 0.95]) for variant in VARIANTS}
    day = 0
    for suite in SUITES:
        kind = rng.choice(["pass or fail", "pass or fail", "rating", "error"])
        for variant in rng.sample(VARIANTS, rng.randint(2, 4)):
            for _ in range(rng.choice([1, 1, 2, 4])):
                day += 1
                skill = skills[variant] if rng.random() < 0.7 else rng.random()
                _write_odd_run(rng, suite, variant, day, kind, skill)


def _write_odd_run(rng, suite, variant, day, kind, skill):
    def sometimes(chance, value, otherwise):
        return value if rng.random() < chance else otherwise

    name = sometimes(0.3, "old_main", "main")
    cases = 30 + sometimes(0.25, rng.choice([-27, -4, 6, 40]), 0)
    edited = sometimes(0.2, rng.choice([3, 15, 100]), 0)
    unscored = sometimes(0.3, rng.choice([0.1, 0.6]), 0)
    safety = sometimes(0.2, 0.1, 0.95)
    results = []
    for repetition in range(sometimes(0.15, 2, 1)):
        for case in range(cases):
            score = _score(rng, kind, skill)
            # Failures go unscored most, as they do when a model times out on the hard cases.
            is_unscored = rng.random() < unscored * (2 if score == 0 else 0.5)
            scores = {name: None if is_unscored else score, "safe": int(rng.random() < safety)}
            question = f"question {case}{f' as of day {day}' if case < edited else ''}"
            results.append({"case": f"c{case:03}", "repetition": repetition, "input": question, "scores": scores})
    metric = {"rating": {"range": [1, 5]}, "error": {"range": [0, 10], "direction": "lower"}}.get(kind, {})
    header = {"metrics": {name: metric | {"grader": sometimes(0.08, "second", "first")}}, "primary_metric": name}
    header |= sometimes(0.12, {"git": {"branch": "feature"}}, {})
    header |= sometimes(0.1, {"status": "interrupted", "planned": len(results) + 10}, {})
    stored_variant = sometimes(0.5, "beetle", "bee") if variant == "bee" else variant
    write_run(f"run{day:02}", results, suite=suite, variant=stored_variant, day=day, **header)


def _score(rng, kind, skill):
    if kind == "rating":
        return 1 + sum(rng.random() < skill for _ in range(4))
    if kind == "error":
        return round(10 * (1 - skill) * rng.random(), 2)
    return int(rng.random() < skill)
