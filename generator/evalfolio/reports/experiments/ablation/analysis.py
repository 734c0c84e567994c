"""What each component of a bundle does, from the runs with all of them, none of them and all but one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from evalfolio.reports.experiments.evidence import Contest, Evidence, contest_of, is_no_worse, weigh_family
from evalfolio.runs.designs import FULL, MINIMAL, WITHOUT, AblationDesign
from evalfolio.runs.run import Run

Finding = Literal["helps", "hurts", "safe to remove", "undecided"]


@dataclass(frozen=True)
class Component:
    name: str
    evidence: Evidence
    """B has the component and A lacks it."""

    @cached_property
    def finding(self) -> Finding:
        verdict = self.evidence.corrected.verdict
        if verdict in ("better", "worse"):
            return "helps" if verdict == "better" else "hurts"
        return "safe to remove" if self._rules_out_loss and self._removal.spares_other_metrics else "undecided"

    @property
    def better_metrics(self) -> list[str]:
        """The other metrics that are worse without it."""
        return self._removal.worse_metrics

    @property
    def could_hide_loss(self) -> bool:
        """Whether the scored results alone would rule out a loss from removing it, and only missing ones do not."""
        seems_safe = is_no_worse(self._removal.effect, self.evidence.corrected.family)
        return seems_safe and (not self._rules_out_loss or bool(self._removal.unproven_metrics))

    @cached_property
    def _removal(self) -> Contest:
        comparison = self.evidence.comparison
        return contest_of(comparison.b, comparison.a, comparison.metric)

    @cached_property
    def _rules_out_loss(self) -> bool:
        # The cases that one side never got to may be the ones that need the component.
        both_ended = self._removal.comparison.a.is_complete and self._removal.comparison.b.is_complete
        return both_ended and self._removal.rules_out_loss(self.evidence.corrected.family)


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
        if self.full is None or MINIMAL not in self._runs:
            return None
        [whole] = self._judge({"whole bundle": self._runs[MINIMAL]})
        return whole

    @property
    def missing(self) -> list[str]:
        """The variants that the design calls for and that have no run."""
        wanted = [FULL, MINIMAL, *(WITHOUT + name for name in self.design.components)]
        return [name for name in wanted if name not in self._runs]

    @property
    def edited(self) -> list[str]:
        """The cases that some comparison leaves out, because they are not the same in its two runs."""
        comparisons = (each.evidence.comparison for each in self.components)
        return sorted({each.b.columns.cases[case] for each in comparisons for case in each.pairing.edited.tolist()})

    def _judge(self, lacking: dict[str, Run]) -> list[Component]:
        if self.full is None:
            return []
        family = weigh_family([contest_of(run, self.full, self.design.metric) for run in lacking.values()])
        return [Component(name, evidence) for name, evidence in zip(lacking, family, strict=True)]
