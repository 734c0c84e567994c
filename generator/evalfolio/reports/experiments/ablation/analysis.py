"""What each component of a bundle does, from the runs with all of them, none of them and all but one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from evalfolio.reports.experiments.evidence import Evidence, is_no_worse
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.designs import FULL, MINIMAL, WITHOUT, AblationDesign
from evalfolio.runs.run import Run
from evalfolio.stats.families import correct

Finding = Literal["helps", "hurts", "safe to remove", "undecided"]


@dataclass(frozen=True)
class Component:
    name: str
    evidence: Evidence
    """B has the component and A lacks it."""
    finding: Finding


class Ablation:
    def __init__(self, runs: Sequence[Run], design: AblationDesign) -> None:
        self.design = design
        self._runs = {run.variant: run for run in runs}
        self.full = self._runs.get(FULL)

    @cached_property
    def components(self) -> list[Component]:
        """What leaving out each one does, corrected for testing them all."""
        names = [variant for variant in self._runs if variant.startswith(WITHOUT)]
        return self._judge({name.removeprefix(WITHOUT): self._runs[name] for name in names})

    @cached_property
    def whole(self) -> Component | None:
        """Full against minimal, which stands outside the components' family."""
        return next(iter(self._judge({"whole bundle": self._runs[MINIMAL]} if MINIMAL in self._runs else {})), None)

    @property
    def missing(self) -> list[str]:
        """The variants that the design calls for and that have no run."""
        wanted = [FULL, MINIMAL, *(WITHOUT + name for name in self.design.components)]
        return [name for name in wanted if name not in self._runs]

    def _judge(self, lacking: dict[str, Run]) -> list[Component]:
        if self.full is None:
            return []
        comparisons = [Comparison(run, self.full, self.design.metric) for run in lacking.values()]
        family = correct([each.decision for each in comparisons])
        evidence = [Evidence(each, each.effect, fixed) for each, fixed in zip(comparisons, family, strict=True)]
        return [Component(name, each, _find(each)) for name, each in zip(lacking, evidence, strict=True)]


def _find(evidence: Evidence) -> Finding:
    corrected, comparison = evidence.corrected, evidence.comparison
    if corrected.verdict in ("better", "worse"):
        return "helps" if corrected.verdict == "better" else "hurts"
    removal = Comparison(comparison.b, comparison.a, comparison.metric).effect
    # The cases that one side never got to may be the ones that need the component.
    is_whole = comparison.a.is_complete and comparison.b.is_complete
    return "safe to remove" if is_whole and is_no_worse(removal, corrected.family) else "undecided"
