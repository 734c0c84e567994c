"""Running a suite."""

import asyncio
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from evalfolio.errors import ConfigError, OutputError, RunError
from evalfolio.runner.execution.engine import Execution, OnOutcome, Perform
from evalfolio.runner.execution.options import Budget, Options, Outcome
from evalfolio.runner.planning.experiments import (
    assign_experiment,
    explain_stop,
    find_open_experiment,
    settle_experiment,
)
from evalfolio.runner.planning.history import Need, list_runs
from evalfolio.runner.planning.plans import Plan, hash_cases
from evalfolio.runner.planning.provenance import read_git
from evalfolio.runner.suite.expanding import expand
from evalfolio.runner.suite.suites import Suite, load_suite
from evalfolio.runner.user_code.loading import forget_user_code
from evalfolio.text import did_you_mean

Value = TypeVar("Value")


def run(
    suite: str | Path | Mapping[str, Any],
    out: str | Path = "runs",
    *,
    variants: str | Sequence[str] = (),
    limit: int | None = None,
    concurrency: int | None = None,
    fresh: bool = False,
    max_cost: float | None = None,
    dask: str | None = None,
    shard: tuple[int, int] | None = None,
    progress: OnOutcome | None = None,
) -> list[Outcome]:
    """Run a suite, given as a file or as a mapping with the same keys, and say what became of each variant.

    Reaching `max_cost` is not an error: see `Outcome.over_budget`. Any other stop raises `RunError`.
    """
    names = [variants] if isinstance(variants, str) else variants
    budget = None if max_cost is None else Budget(max_cost)
    options = Options(Path(out), names, limit, concurrency, fresh, budget, dask, shard)
    outcomes = run_suite(load_suite(suite), options, progress)
    raise_faults(outcomes)
    return outcomes


def run_suite(suite: Suite, options: Options, progress: OnOutcome | None = None) -> list[Outcome]:
    """Run the variants one after another. One that meets a fatal fault stops, and the others go on."""
    with plan_suite(suite, options) as (plans, locks):
        for plan in plans:
            _check_ready(plan)
        outcomes = run_to_end(_carry_out(plans, options, locks, progress))
        explain_stop(outcomes, plans[0].options.budget)
        return outcomes


def raise_faults(outcomes: Sequence[Outcome]) -> None:
    if faults := [
        f"variant {outcome.header.variant!r} stopped: {outcome.fault}" for outcome in outcomes if outcome.fault
    ]:
        raise RunError("\n".join(faults))


@contextmanager
def plan_suite(suite: Suite, options: Options) -> Iterator[tuple[list[Plan], ExitStack]]:
    """The plans, and the locks that keep other processes out of their runs meanwhile."""
    with expand(suite, options) as expanded, _plan_variants(*expanded) as planned:
        yield planned


@contextmanager
def _plan_variants(suite: Suite, options: Options) -> Iterator[tuple[list[Plan], ExitStack]]:
    _check_options(suite, options)
    options = replace(options, out=options.out.absolute())
    names = [name for name in suite.settings.variants if not options.variants or name in options.variants]
    forget_user_code()
    git, cases_hash = read_git(suite.folder), hash_cases(suite.cases)
    plans = [Plan(suite, name, options, git, cases_hash) for name in names]
    runs = list_runs(options.out, suite.settings.name)
    options = settle_experiment(plans, runs, options)
    carried_on = find_open_experiment(plans, runs, options)
    with ExitStack() as locks:
        for plan in plans:
            plan.settle(runs, carried_on.id if carried_on else None, locks)
        assign_experiment(plans, options.experiment or carried_on)
        yield plans, locks


def _check_options(suite: Suite, options: Options) -> None:
    known = suite.settings.variants
    for name in options.variants:
        if name not in known:
            raise ConfigError(f"{suite.document.where} has no variant {name!r}. {did_you_mean(name, known)}")
    for name, value in (("limit", options.limit), ("concurrency", options.concurrency)):
        if value is not None and value < 1:
            raise ConfigError(f"{name} is {value}. Give a number from 1.")
    if options.budget and not options.budget.limit_usd >= 0:
        raise ConfigError(f"The limit on cost is {options.budget.limit_usd}. Give a number of dollars from 0.")
    if options.shard and not 1 <= options.shard[0] <= options.shard[1]:
        raise ConfigError("A shard is I/N with I from 1 to N, such as 1/4.")
    if options.out.exists() and not options.out.is_dir():
        raise OutputError(f"{options.out} is a file. Name a folder to keep the runs in.")


def _check_ready(plan: Plan) -> None:
    """Find a missing key before any variant has spent money. Workers use their own keys."""
    least = min(plan.count_needs(), default=Need.NOTHING)
    if plan.options.dask or least >= Need.COPY:
        return
    if least == Need.OUTPUT:
        plan.target.check_ready()
    for scorer in plan.attempts.scorers:
        scorer.check_ready()


async def _carry_out(
    plans: list[Plan], options: Options, locks: ExitStack, progress: OnOutcome | None
) -> list[Outcome]:
    outcomes = []
    async with AsyncExitStack() as stack:
        cluster = None
        if options.dask and not all(plan.is_unchanged for plan in plans):
            from evalfolio.runner.execution.cluster import connect

            cluster = await stack.enter_async_context(connect(options.dask, plans))
        for plan in plans:
            perform: Perform = partial(cluster.perform, plan.attempts) if cluster else plan.attempts.perform
            stated = options.concurrency or plan.target.variant.concurrency or plan.suite.settings.concurrency
            concurrency = stated or (await cluster.count_threads() if cluster else plan.target.concurrency)
            try:
                outcomes.append(await Execution(plan, perform, progress).run(concurrency, locks))
            finally:
                await plan.attempts.close()
    return outcomes


def run_to_end(work: Coroutine[Any, Any, Value]) -> Value:
    """Where an event loop is already running, as in a notebook, the work gets a thread and a loop of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        is_loop_running = False
    else:
        is_loop_running = True
    if not is_loop_running:
        return asyncio.run(work)
    started: Future[asyncio.Task[Value]] = Future()

    async def watch() -> Value:
        task = asyncio.create_task(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        finished = pool.submit(asyncio.run, watch())
        try:
            return finished.result()
        except KeyboardInterrupt:
            if not finished.done():
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
