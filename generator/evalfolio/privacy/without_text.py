"""Headers and lineages for a site or a store that holds no text."""

import re
from collections.abc import Mapping
from typing import Any

from evalfolio.run_format.models import ExperimentSettings, Header, Lineage
from evalfolio.run_format.names import fingerprint, short_label, stable_id

_PROMPT_NAME = re.compile("prompt|system|template|instruction|content", re.IGNORECASE)
_WITHHELD = "[withheld "
_DECIDING = {"holdout", "holdout_tasks", "metric", "verdict_metric", "objective", "components", "variants", "baseline"}
"""Settings of an experiment that name cases, metrics and variants, which its report needs."""


def lineage_without_text(lineage: Lineage) -> Lineage:
    versions = [version.model_copy(update={"rationale": None, "diff": None}) for version in lineage.versions]
    return lineage.model_copy(update={"versions": versions, "settings": _withheld(lineage.settings)})


def header_without_text(header: Header) -> Header:
    """Prompts and other prose give way to their fingerprint, by which a diff still shows that they changed."""
    update = _withheld({"settings": header.settings, **(header.model_extra or {})})
    if header.experiment:
        update["experiment"] = _experiment_without_text(header.experiment)
    if (variant := _variant_without_text(header)) != header.variant:  # Ids start with the variant's name.
        reused_from = header.reused_from and stable_id("run", header.reused_from)
        update |= {"variant": variant, "id": stable_id("run", header.id), "reused_from": reused_from}
    return header.model_copy(update=update)


def _variant_without_text(header: Header) -> str:
    """A variant may be named after its levels in an experiment, or after its prompt."""
    variant = header.variant
    for level in sorted(header.experiment.factors.values() if header.experiment else (), key=len, reverse=True):
        variant = variant.replace(f"={level}", f"={_withheld(level)}")
    prompts = [each for name, each in header.settings.items() if isinstance(each, str) and _PROMPT_NAME.search(name)]
    for prompt in sorted(prompts, key=len, reverse=True):
        variant = _without_prompt(variant, prompt)
    return variant


def _without_prompt(variant: str, prompt: str) -> str:
    """A name quotes a long prompt cut short. A prompt of one short word, such as `v2`, is a name itself and stays."""
    quoted = short_label(prompt)
    if not _is_prose(quoted):
        return variant
    withheld = _withheld(prompt, "prompt")
    return re.sub(rf"(?<!\w){re.escape(quoted)}(?!\w)", lambda _: withheld, variant)


def _experiment_without_text(experiment: ExperimentSettings) -> ExperimentSettings:
    settings = {
        name: each if name in _DECIDING else _withheld(each, name) for name, each in experiment.settings.items()
    }
    if isinstance(baseline := settings.get("baseline"), dict):
        settings["baseline"] = {factor: _withheld(level) for factor, level in baseline.items()}
    if "variants" in settings and experiment.kind == "sweep":
        settings["variants"] = _withheld(settings["variants"])
    factors = {factor: _withheld(level) for factor, level in experiment.factors.items()}
    return experiment.model_copy(update={"settings": settings, "factors": factors})


def _withheld(value: Any, name: str = "") -> Any:
    if isinstance(value, Mapping):
        return {key: _withheld(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_withheld(item, name) for item in value]
    if not isinstance(value, str) or value.startswith(_WITHHELD):
        return value
    return f"{_WITHHELD}{fingerprint(value)[:8]}]" if _is_prose(value) or _PROMPT_NAME.search(name) else value


def _is_prose(text: str) -> bool:
    return len(text.split()) > 1 or not text.isascii()
