"""Threads, processes and progress bars."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from threadpoolctl import threadpool_limits

from artic.core.cluster import ACTIVE, Cluster
from artic.core.errors import check_range

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a progress bar, in a terminal or a notebook, while ``items`` are consumed."""
    if not (sys.stderr and sys.stderr.isatty()) and "ipykernel" not in sys.modules:
        return items
    from tqdm.auto import tqdm

    return tqdm(items, description, total, leave=False, unit="")


def in_groups(
    items: Iterable[T], size_of: Callable[[T], int], size: int
) -> Iterator[tuple[T, ...]]:
    """Yield runs of items that each reach a size, except the last.

    >>> list(in_groups(["ab", "c", "def", "g"], len, 3))
    [('ab', 'c'), ('def',), ('g',)]
    """
    group: list[T] = []
    total = 0
    for item in items:
        group.append(item)
        if (total := total + size_of(item)) >= size:
            yield tuple(group)
            group, total = [], 0
    if group:
        yield tuple(group)


@dataclass(frozen=True)
class Workers:
    """Runs a function over items. Results come in order, so they never depend on who ran them.

    Attributes
    ----------
    cluster
        Where `spread` runs, if not on the threads.
    scratch
        A folder in which slow steps may keep their results, so that a stopped run resumes.
    """

    mapper: Callable[..., Iterator[Any]] = map
    cluster: Cluster | None = None
    scratch: Path | None = None
    jobs: int = 1

    def in_processes(self, wanted: bool = True, *, least: int = 32) -> "Workers":
        """Return workers for many small jobs that spend much of their time in Python.

        Only the function's result counts, and it must not use torch, which a fork can hang.
        A process is started for every ``least`` items, up to one for each job.
        """

        def mapper(function: Callable[[T], R], items: list[T]) -> Iterator[R]:
            if (jobs := min(self.jobs, len(items) // least)) > 1:
                from artic.core.forks import can_fork, fork_map

                if can_fork():
                    return fork_map(function, items, jobs, self.mapper)
            return self.mapper(function, items)

        return replace(self, mapper=mapper) if wanted else self

    def map(
        self, function: Callable[[T], R], items: Iterable[T], description: str | None = None
    ) -> Iterable[R]:
        """Yield ``function(item)`` for each item, with a progress bar if a description is given."""
        items = list(items)
        results = self.mapper(function, items)
        return progress(results, description, len(items)) if description else results

    def spread(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        description: str | None = None,
        *,
        keep: Literal["function", "items"] | None = None,
    ) -> Iterable[R]:
        """As `map`, for a function that may run in another process: only its result counts.

        ``keep`` names what later calls will pass again unchanged, so that it travels only once.
        """
        if self.cluster is None:
            return self.map(function, items, description)
        items = list(items)
        results = self.cluster.map(function, items, keep=keep)
        return progress(results, description, len(items)) if description else results


SERIAL = Workers()


@contextmanager
def start_workers(jobs: int | None, scratch: Path | None = None) -> Iterator[Workers]:
    """Start ``jobs`` threads (default: one for each core), and hold BLAS at one thread each."""
    if jobs is None:
        affinity = getattr(os, "sched_getaffinity", None)
        jobs = len(affinity(0)) if affinity else os.cpu_count() or 1
    check_range("jobs", jobs, 1, 4096)
    # Having freed a block this large, glibc keeps smaller ones for reuse. Otherwise it asks the
    # system anew for every utterance's arrays, which costs a quarter of the time.
    bytes(2**24)
    pool = ThreadPoolExecutor(jobs)
    try:
        with threadpool_limits(1):
            yield Workers(
                partial(_map_ahead, pool, 16 * jobs) if jobs > 1 else map,
                ACTIVE.get(),
                scratch,
                jobs,
            )
    finally:
        pool.shutdown(cancel_futures=True)


def _map_ahead(
    pool: ThreadPoolExecutor, n_ahead: int, function: Callable[[T], R], items: Iterable[T]
) -> Iterator[R]:
    """As ``pool.map``, but results cannot pile up in memory faster than they are used."""
    waiting: deque[Future[R]] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) > n_ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
