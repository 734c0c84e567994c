"""Working through many attempts or grades at once."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")

_PAUSE_EVERY_S = 0.1


async def work_through(
    items: Iterable[Item],
    work: Callable[[Item], Awaitable[None]],
    concurrency: int,
    *,
    until: Callable[[], bool],
    report: Callable[[], None] = lambda: None,
) -> None:
    """Do the items in order, `concurrency` at a time, calling `report` about ten times a second.

    Once `until` is true no more are started, and those in flight finish, since they may have been paid for.
    An exception cancels them instead, and is raised when they have ended.
    """
    pending = iter(items)
    next_pause = 0.0

    async def take_items() -> None:
        nonlocal next_pause
        for item in pending:
            if until():
                return
            await work(item)
            if time.monotonic() > next_pause:
                next_pause = time.monotonic() + _PAUSE_EVERY_S
                report()
                await asyncio.sleep(0)  # Work that never waits would otherwise keep Ctrl-C from being seen.

    workers = [asyncio.create_task(take_items()) for _ in range(concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)
