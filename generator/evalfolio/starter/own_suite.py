"""A suite made from the user's own cases, models and system prompts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import yaml
from pydantic import ValidationError

from evalfolio.errors import ConfigError
from evalfolio.files.jsonio import as_text
from evalfolio.runner.planning.provenance import relative_path
from evalfolio.runner.providers import AnthropicSettings, OpenAISettings
from evalfolio.runner.scorers.entries import make_scorers
from evalfolio.runner.suite.cases import Case, read_cases
from evalfolio.runner.suite.templating import load_template
from evalfolio.text import count
from evalfolio.validation.mistakes import describe_invalid

_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d,]*(\.\d+)?%?")
_LONGEST_PHRASE = 6
"""In words. An output is unlikely to contain a longer expected answer letter for letter."""


@dataclass(frozen=True)
class Wishes:
    cases: Path
    models: Sequence[str]
    systems: Sequence[Path] = ()
    prompt: str | None = None
    api: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    scorers: Sequence[str] = ()
    judge: str | None = None


def own_suite(wishes: Wishes, folder: Path) -> tuple[str, list[str]]:
    """The text of a suite file in `folder`, and sentences on what was found and chosen."""
    cases = read_cases(wishes.cases)
    _check_templates(wishes, cases)
    scorers = _choose_scorers(wishes, cases)
    make_scorers(scorers, folder)
    suite = {
        "name": wishes.cases.stem,
        "cases": relative_path(wishes.cases, folder),
        "variants": _variants(wishes, folder),
    }
    text = yaml.safe_dump(suite | ({"scorers": scorers} if scorers else {}), sort_keys=False, allow_unicode=True)
    return text, _describe(wishes, cases, scorers)


def _check_templates(wishes: Wishes, cases: list[Case]) -> None:
    systems = (load_template("--system", None, str(path), Path()) for path in wishes.systems)
    for template in filter(None, [load_template("--prompt", wishes.prompt, None, Path()), *systems]):
        template.render(cases[0].variables())


def _provider(wishes: Wishes, model: str) -> dict[str, Any]:
    api = wishes.api or ("anthropic" if model.startswith("claude") and not wishes.base_url else "openai")
    given = {"model": model, "base_url": wishes.base_url, "api_key_env": wishes.api_key_env}
    block = {key: value for key, value in given.items() if value is not None}
    try:
        settings = (OpenAISettings if api == "openai" else AnthropicSettings).model_validate(block)
    except ValidationError as error:
        raise ConfigError(f"--{describe_invalid(error).replace('_', '-', 2)}.") from None
    if any(secret in (wishes.base_url or "") for secret in settings.credentials()):
        raise ConfigError(
            "--base-url holds a credential, which would be saved in the suite. Write ${NAME} in its place."
        )
    return {api: block}


def _variants(wishes: Wishes, folder: Path) -> dict[str, Any]:
    """Every model with every system prompt, named by what differs."""
    models, systems = list(dict.fromkeys(wishes.models)), list(dict.fromkeys(wishes.systems))
    stems_differ = len({path.stem for path in systems}) == len(systems)
    variants = {}
    for model, system in product(models, [*systems] if systems else (None,)):
        variant = _provider(wishes, model)
        names = [model] if len(models) > 1 or system is None else []
        if system:
            variant["system_file"] = relative_path(system, folder)
            names.append(system.stem if stems_differ else variant["system_file"])
        variants["-".join(names)] = variant | ({"prompt": wishes.prompt} if wishes.prompt else {})
    return variants


def _choose_scorers(wishes: Wishes, cases: list[Case]) -> list[Any]:
    judges = [{"judge": {"rubric": wishes.judge, **_provider(wishes, wishes.models[0])}}] if wishes.judge else []
    if judges or wishes.scorers:
        return [*judges, *wishes.scorers]
    answers = [as_text(case.expected).strip() for case in cases if case.expected is not None]
    if not answers:
        return []
    if all(map(_NUMBER.fullmatch, answers)):
        return ["numeric"]
    if all(re.fullmatch("[A-J]", answer) for answer in answers):
        return ["multiple_choice"]
    if median(len(answer.split()) for answer in answers) > _LONGEST_PHRASE:
        return ["token_f1"]
    return [{"contains": {"ignore_case": True}}, {"exact": {"ignore_case": True}}]


def _describe(wishes: Wishes, cases: list[Case], scorers: list[Any]) -> list[str]:
    answered = sum(case.expected is not None for case in cases)
    sentences = [f"{wishes.cases} has {count(len(cases), 'case')}, {answered:,} with an expected answer."]
    if scorers:
        names = (scorer if isinstance(scorer, str) else next(iter(scorer)) for scorer in scorers)
        sentences.append(f"Scored by: {', '.join(names)}. Change that under `scorers` in the suite.")
    else:
        sentences.append(
            "The outputs will be shown side by side without scores. To score them, add an `expected` column and a "
            "scorer, or start again with --judge 'What a good answer does'."
        )
    return sentences
