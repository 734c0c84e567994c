"""Which experiment a command's runs belong to, and what is left of its budget."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalfolio.errors import ConfigError
from evalfolio.run_format.models import ExperimentSettings
from evalfolio.run_format.names import fingerprint, stable_id
from evalfolio.runner.execution.options import Budget, Cost, Options, Outcome
from evalfolio.runner.planning.history import EarlierRun
from evalfolio.runner.planning.plans import Plan, job_key
from evalfolio.runner.planning.provenance import new_id
from evalfolio.runner.suite.expanding import UNNAMED
from evalfolio.runner.suite.suites import Suite
from evalfolio.text import did_you_mean


def settle_experiment(plans: list[Plan], runs: list[EarlierRun], options: Options) -> Options:
    """Give an expanded experiment its id: that of the same one before, if it is unfinished or nothing has changed."""
    experiment, first = options.experiment, plans[0]
    if experiment is None or experiment.id != UNNAMED:
        return options
    _check_metric(experiment, first)
    key = fingerprint(experiment.name, experiment.settings, [plan.header.hashes["config"] for plan in plans])[:16]
    if options.shard:
        label = stable_id(experiment.name, key, job_key(first.header.git), options.fresh)
    else:
        label = _find_earlier(plans, runs, key) or new_id(experiment.name)
    settings = experiment.settings | {"variants": [plan.name for plan in plans], "key": key}
    options = replace(options, experiment=experiment.model_copy(update={"id": label, "settings": settings}))
    options = replace(options, budget=_tighter_budget(first.suite, options, _members(runs, label)))
    for plan in plans:
        plan.options = options
    return options


def find_open_experiment(plans: list[Plan], runs: list[EarlierRun], options: Options) -> ExperimentSettings | None:
    """The experiment that these variants were last in, if one of them did not get to the end of it."""
    latest = next(iter(_find_twins(plans, runs)), None)
    experiment = latest and latest.header.experiment
    if options.experiment or options.shard or not latest or not experiment:
        return options.experiment
    if options.fresh and not latest.header.fresh:
        return None
    finished = {run.header.variant for run in _members(runs, experiment.id) if run.has_ended}
    pending = set(experiment.settings.get("variants", ())) - finished
    return experiment if experiment.kind == "plain" and pending & {plan.name for plan in plans} else None


def assign_experiment(plans: list[Plan], experiment: ExperimentSettings | None) -> None:
    first = plans[0]
    if experiment is None:
        name, configs = first.header.suite, [plan.header.hashes["config"] for plan in plans]
        label = stable_id(name, configs, job_key(first.header.git)) if first.options.shard else new_id(name)
        members = [plan.name for plan in plans if not plan.is_resumed]
        experiment = ExperimentSettings(id=label, name=name, settings={"variants": members})
    positions = {name: position for position, name in enumerate(first.suite.settings.variants)}
    for plan in plans:
        if not plan.is_resumed:
            own = {"position": positions[plan.name], "factors": plan.options.factors.get(plan.name, {})}
            plan.header = plan.header.model_copy(update={"experiment": experiment.model_copy(update=own)})


def _find_twins(plans: list[Plan], runs: list[EarlierRun]) -> list[EarlierRun]:
    """Newest first."""
    return sorted(filter(None, (plan.find_twin(runs) for plan in plans)), key=runs.index)


def _check_metric(experiment: ExperimentSettings, plan: Plan) -> None:
    metric, known = experiment.settings["metric"], plan.attempts.metrics
    if metric is not None and metric not in known:
        place = plan.suite.document.place([experiment.kind, "metric"])
        raise ConfigError(f"{place}: no scorer gives the metric {metric!r}. {did_you_mean(metric, known)}")


def _find_earlier(plans: list[Plan], runs: list[EarlierRun], key: str) -> str | None:
    twins = _find_twins(plans, runs)
    latest = next(iter(twins), None)
    if not latest or not (experiment := latest.header.experiment) or experiment.settings.get("key") != key:
        return None
    members, fresh = _members(runs, experiment.id), plans[0].options.fresh
    if any(run not in twins for run in members) or (fresh and not latest.header.fresh):
        return None
    is_finished = len(members) == len(plans) and all(run.has_ended for run in members)
    stands = not fresh and all(plan.target.is_reusable for plan in plans)
    return experiment.id if stands or not is_finished else None


def _members(runs: list[EarlierRun], experiment: str) -> list[EarlierRun]:
    return [run for run in runs if run.header.experiment and run.header.experiment.id == experiment]


def _tighter_budget(suite: Suite, options: Options, members: list[EarlierRun]) -> Budget | None:
    """A sweep's own budget is for the whole experiment, however many commands that takes."""
    limit = suite.settings.sweep.budget.max_cost_usd if suite.settings.sweep else None
    if limit is None:
        return options.budget
    left = max(0.0, limit / (options.shard or (1, 1))[1] - (0 if options.shard else spent_on(members).usd))
    if options.budget and options.budget.limit_usd - options.budget.spent.usd < left:
        return options.budget
    place = suite.document.place(["sweep", "budget", "max_cost_usd"])
    return Budget(left, reached=f"the sweep's budget of ${limit:g} is spent ({place}). Raise it to go on.")


def spent_on(runs: Iterable[EarlierRun]) -> Cost:
    """What these runs paid for outputs and grades, leaving out what they reused."""
    cost = Cost()
    for run in runs:
        paid = {}  # An output is stored before a model grades it, and again after.
        for _, _, result in run.lines():
            for stage, usage in (("run", result.get("usage")), ("grading", result.get("grading_usage"))):
                if stage not in result.get("reused", ()):
                    paid[result["case"], result.get("repetition", 0), stage] = usage
        for usage in paid.values():
            cost.add(usage)
    return cost


def explain_stop(outcomes: Sequence[Outcome], budget: Budget | None) -> None:
    """Where the suite's budget and not the caller's stopped the work, the first variant that it stopped says so."""
    stopped = next((outcome for outcome in outcomes if outcome.over_budget), None)
    if stopped and budget:
        stopped.fault = stopped.fault or budget.reached
