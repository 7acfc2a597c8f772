"""Threads and progress bars."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from artic.core.errors import check_range

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a progress bar, in a terminal or a notebook, while ``items`` are consumed."""
    return tqdm(items, description, total, leave=False, disable=None, unit="")


@dataclass(frozen=True)
class Workers:
    """Runs a function over items. Results come in order, so they never depend on the threads."""

    mapper: Callable[..., Iterator[Any]] = map

    def map(
        self, function: Callable[[T], R], items: Iterable[T], description: str | None = None
    ) -> Iterable[R]:
        """Yield ``function(item)`` for each item, with a progress bar if a description is given."""
        items = list(items)
        results = self.mapper(function, items)
        return progress(results, description, len(items)) if description else results


@contextmanager
def start_workers(jobs: int | None) -> Iterator[Workers]:
    """Start ``jobs`` threads (default: one for each core), and hold BLAS at one thread each."""
    if jobs is None:
        affinity = getattr(os, "sched_getaffinity", None)
        jobs = len(affinity(0)) if affinity else os.cpu_count() or 1
    check_range("jobs", jobs, 1, 4096)
    pool = ThreadPoolExecutor(jobs)
    try:
        with threadpool_limits(1):
            yield Workers(pool.map if jobs > 1 else map)
    finally:
        pool.shutdown(cancel_futures=True)
