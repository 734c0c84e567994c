"""Spreading independent jobs over the machine's cores."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from evalfolio.errors import EvalfolioError

Item = TypeVar("Item")
Returned = TypeVar("Returned")

MAX_WORKERS = 8

_work: Callable[[int], Any]


def map_in_parallel(job: Callable[[Item], Returned], items: Sequence[Item], *, worthwhile: bool) -> Iterator[Returned]:
    """What `job` returns, in the order of `items`. Only that needs to pickle: `job` and `items` are inherited.

    Forking is safe on Linux in a process without other threads. Elsewhere threads are used, because spawned
    processes would run the calling script again.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    workers = min(cores, len(items), MAX_WORKERS)
    if workers < 2 or not worthwhile:
        yield from map(job, items)
        return
    from concurrent import futures
    from multiprocessing import get_context

    pool: futures.Executor
    work: Callable[[int], Returned] = lambda index: job(items[index])  # noqa: E731
    if sys.platform == "linux" and threading.active_count() == 1:
        pool = futures.ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (work,))
        work = _call
    else:
        pool = futures.ThreadPoolExecutor(workers)
    try:
        yield from pool.map(work, range(len(items)), chunksize=1 + len(items) // (32 * workers))
    except futures.BrokenExecutor:
        raise EvalfolioError(
            "A worker process was killed, most likely for lack of memory. Free some memory and try again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[int], Any]) -> None:
    import signal
    from multiprocessing import parent_process

    # What was inherited is never garbage, and the collector would copy its pages by walking it.
    gc.freeze()
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    # A worker that outlived a killed parent would hold its locks for ever.
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _call(index: int) -> Any:
    return _work(index)
