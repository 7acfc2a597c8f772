"""Sharing out many small jobs, whose Python would make threads wait for each other.

A forked process inherits the function and its items, so only the results travel. Each process
has a pipe of its own: the standard pools share one, and hang if a process dies while writing.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from artic.core.errors import ArticError

_MOST_AT_ONCE = 32


def can_fork() -> bool:
    """Tell whether forking is safe here. On macOS it is not, and Windows lacks it."""
    is_main = threading.current_thread() is threading.main_thread()
    return sys.platform == "linux" and is_main and not multiprocessing.current_process().daemon


def fork_map(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    jobs: int,
    otherwise: Callable[..., Iterator[Any]],
) -> Iterator[Any]:
    """Yield ``function(item)`` for each item in order, from ``jobs`` processes.

    If the system will not start that many, ``otherwise`` maps the items.
    """
    yield function(items[0])  # What this loads or compiles, every process inherits.
    items, pipes = items[1:], list[Connection]()
    with ExitStack() as ending:
        try:
            for _ in range(jobs):
                _start(function, items, pipes, ending)
        except OSError:
            ending.close()
            yield from otherwise(function, items)
        else:
            yield from _gather(pipes, len(items))


def _start(
    function: Callable[[Any], Any], items: Sequence[Any], pipes: list[Connection], ending: ExitStack
) -> None:
    ours, theirs = multiprocessing.Pipe()
    pipes.append(ending.enter_context(ours))
    arguments = function, items, theirs, pipes, os.getpid()
    process = multiprocessing.get_context("fork").Process(None, _serve, args=arguments, daemon=True)
    with theirs:
        process.start()
    for step in (process.close, process.join, process.terminate):
        ending.callback(step)


def _gather(pipes: list[Connection], n_items: int) -> Iterator[Any]:
    at_once = min(n_items // (16 * len(pipes)) + 1, _MOST_AT_ONCE)
    starts, done = range(0, n_items, at_once), dict[int, Any]()
    waiting = (slice(start, start + at_once) for start in starts)

    def hand_out(pipe: Connection) -> None:
        for span in islice(waiting, 1):
            pipe.send(span)

    for start in starts:
        try:
            for pipe in () if start else 2 * pipes:  # With a second task, none ever waits for one.
                hand_out(pipe)
            while start not in done:
                for pipe in cast("list[Connection]", wait(pipes)):
                    done.update([pipe.recv()])
                    hand_out(pipe)
        except (EOFError, OSError):
            raise ArticError(
                "A worker process was killed, perhaps for lack of memory. Use fewer --jobs."
            ) from None
        if isinstance(results := done.pop(start), Exception):
            raise results
        yield from results


def _serve(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    pipe: Connection,
    others: list[Connection],
    parent: int,
) -> None:
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # This removes a half-written file.
    for other in others:
        other.close()
    with suppress(EOFError, OSError):  # The parent has gone.
        while span := pipe.recv():
            try:
                results: object = [function(i) for i in items[span] if os.getppid() == parent]
            except Exception as error:
                if not isinstance(error, ArticError):
                    error.add_note(traceback.format_exc())
                results = error
            pipe.send((span.start, results))
