"""Sharing out many small jobs, whose Python would make threads wait for each other.

A forked process inherits the function and its items, so only the results travel.
"""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from artic.core.errors import ArticError

_MOST_AT_ONCE = 32
_job: list[Any] = []


def can_fork() -> bool:
    """Tell whether forking is safe here. On macOS it is not, and Windows lacks it."""
    import multiprocessing

    is_main = threading.current_thread() is threading.main_thread()
    return sys.platform == "linux" and is_main and not multiprocessing.current_process().daemon


def fork_map(function: Callable[[Any], Any], items: Sequence[Any], jobs: int) -> Iterator[Any]:
    """Yield ``function(item)`` for each item in order, from ``jobs`` processes."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    yield function(items[0])  # What this loads or compiles, every process inherits.
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(jobs, context, _begin, (function, items))
    at_once = min(len(items) // (16 * jobs) + 1, _MOST_AT_ONCE)
    try:
        yield from pool.map(_run, range(1, len(items)), chunksize=at_once)
    except BrokenProcessPool:
        raise ArticError(
            "A worker process was killed, perhaps for lack of memory. Use fewer --jobs."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    _job[:] = function, items
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _run(index: int) -> Any:
    function, items = _job
    return function(items[index])
