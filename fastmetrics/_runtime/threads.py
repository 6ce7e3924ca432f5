"""One pool for all kernels. Callers cut work by its size alone and results arrive in order, so bits never depend
on the number of threads. Numba's own `parallel=True` is unsafe under concurrent callers and after fork."""

import contextlib
import functools
import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .limits import usable_cpus

Item = TypeVar("Item")
Result = TypeVar("Result")

_chosen: int | None = None
_inside = threading.local()


@functools.lru_cache(maxsize=1)
def _pool(workers: int) -> ThreadPoolExecutor:
    """No larger than needed: work would rotate over spare threads, and malloc keeps freed memory for each."""
    return ThreadPoolExecutor(workers, thread_name_prefix="fastmetrics")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # the child has none of the old pool's threads


def set_num_threads(n: int | None) -> None:
    """Set how many threads each call may use.

    Parameters
    ----------
    n : int or None
        At least 1. None goes back to the default that `get_num_threads` describes.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.set_num_threads(1)
    >>> fm.get_num_threads()
    1
    >>> fm.set_num_threads(None)
    """
    global _chosen
    if n is not None and operator.index(n) < 1:
        raise ValueError(f"n must be at least 1 thread, or None for the default; got {n}.")
    _chosen = None if n is None else operator.index(n)


def _from_environment(name: str) -> int | None:
    text = os.environ.get(name, "").split(",")[0].strip()  # OpenMP allows a list, outermost level first
    return int(text) if text.isdecimal() and int(text) > 0 else None


def get_num_threads() -> int:
    """Return how many threads each call may use.

    That is the number given to `set_num_threads`, or else ``FASTMETRICS_NUM_THREADS``, or else the CPUs that the
    process may use, capped by ``OMP_NUM_THREADS`` and ``NUMBA_NUM_THREADS``. Results do not depend on it.

    Returns
    -------
    int

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.get_num_threads() >= 1
    True
    """
    if chosen := _chosen or _from_environment("FASTMETRICS_NUM_THREADS"):
        return chosen
    caps = [usable_cpus(), _from_environment("OMP_NUM_THREADS"), _from_environment("NUMBA_NUM_THREADS")]
    return min(cap for cap in caps if cap)


class _Job:
    """Tasks that several threads take in turn. The first failure, or Ctrl-C, stops all of them."""

    def __init__(self, task: Callable, items: Sequence, collect: Callable) -> None:
        self.task, self.collect = task, collect
        self.waiting = enumerate(items)
        self.early: dict[int, object] = {}  # results that wait for those before them
        self.collected = 0
        self.lock = threading.Lock()
        self.stopped = False

    def work(self) -> None:
        _inside.job = self
        try:
            while not self.stopped:
                with self.lock:
                    taken = next(self.waiting, None)
                if taken is None:
                    return
                result = self.task(taken[1])
                with self.lock:
                    self.early[taken[0]] = result
                    while self.collected in self.early:
                        self.collect(self.early.pop(self.collected))
                        self.collected += 1
        except _Abandoned:
            pass
        except BaseException:
            self.stopped = True
            raise
        finally:
            _inside.job = None


class _Abandoned(Exception):
    """Unwinds a task whose job has been stopped by another thread."""


def for_each(
    task: Callable[[Item], Result], items: Sequence[Item], collect: Callable[[Result], object] = lambda _: None
) -> None:
    """Run `task` on every item, and hand the results to `collect`, one at a time and in order.

    A task should last under 50 ms, or be made of calls to `for_each` that do: Ctrl-C waits for it. One item
    never touches the pool, and a call from inside a task stays on that task's thread.
    """
    outer = getattr(_inside, "job", None)
    threads = 1 if outer or len(items) < 2 else get_num_threads()
    if threads == 1:
        for item in items:
            if outer and outer.stopped:
                raise _Abandoned
            collect(task(item))
        return
    job = _Job(task, items, collect)
    workers: list[Future] = []
    try:
        try:
            for _ in range(min(threads, len(items)) - 1):
                workers.append(_pool(threads - 1).submit(job.work))
        except RuntimeError:
            pass  # the interpreter is shutting down or has no thread to give; this one does the work
        job.work()
        for worker in workers:
            if not worker.cancel():
                worker.result()
    finally:
        job.stopped = True
        for worker in workers:
            if not worker.cancel():
                worker.exception()  # nothing may write to the caller's arrays once we have returned
        del job.task, job.collect, job.waiting  # the pool may hold the job a while longer, but not its arrays


@contextlib.contextmanager
def on_this_thread() -> Iterator[None]:
    """Keep all work off the pool, for a caller whose own scheduler already fills the cores."""
    outer = getattr(_inside, "job", None)
    _inside.job = outer or _Job(bool, (), bool)
    try:
        yield
    finally:
        _inside.job = outer


def map_tasks(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`for_each`, with the results as a list."""
    if len(items) == 1:
        return [task(items[0])]
    results: list[Result] = []
    for_each(task, items, results.append)
    return results


def spans(stop: int, size: int, *, start: int = 0) -> list[slice]:
    """Cut ``range(start, stop)`` into slices of `size`."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
