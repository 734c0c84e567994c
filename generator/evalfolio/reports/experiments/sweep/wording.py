"""The phrases that a sweep's sentences and tables share."""

from evalfolio.render import numbers
from evalfolio.render.document import Tone
from evalfolio.reports.experiments.sweep.analysis import Configuration, Confirmation, Rival, Sweep
from evalfolio.runs.scale import Scale
from evalfolio.text import count

TONES: dict[Confirmation, Tone] = {"confirmed": "good", "contradicted": "bad", "undecided": ""}


def spend_text(value: float | None, scale: Scale) -> str:
    return "unknown" if value is None else numbers.score(value, scale)


def margin_text(rival: Rival) -> str:
    effect = rival.evidence.effect
    return numbers.size(effect.certainty.margin, effect.scale) if effect.certainty.margin else "any size"


def shortfall_text(sweep: Sweep, each: Configuration) -> str:
    """Why a configuration does not qualify."""
    match each.shortfall:
        case "too few results":
            return f"only {each.scored:,} of {count(each.required, 'result')} scored"
        case "no pass rate":
            return "its metric has no pass threshold"
        case "unknown spend":
            return f"{sweep.measure.scale.name} unknown"
    return each.shortfall or ""
