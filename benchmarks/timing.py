"""Timing whole commands and Python calls. Only ratios within one run mean anything."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Cost(NamedTuple):
    """Seconds on the clock, seconds of processor time, and peak memory in MB."""

    wall: float
    cpu: float
    peak: float = 0.0


def time_command(
    command: Sequence[object],
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
    *,
    watch: bool = False,
) -> Cost:
    """Run a program to its end, start-up included, with its libraries held at one thread.

    With ``watch``, the memory of its child processes is added to its own, twice a second.
    """
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=os.environ | ONE_THREAD | (env or {}),
            stdout=log,
            stderr=log,
        )
        peaks, ended = [0.0], threading.Event()
        if watch:
            threading.Thread(target=_watch, args=(process.pid, peaks, ended)).start()
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode(errors='replace')[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss / 1024, *peaks))


def _watch(pid: int, peaks: list[float], ended: threading.Event) -> None:
    import psutil

    while not ended.wait(0.5):
        with suppress(psutil.Error):
            if children := (parent := psutil.Process(pid)).children():
                peaks.append(sum(p.memory_full_info().pss for p in (parent, *children)) / 2**20)


def time_artic(*arguments: object, repeats: int = 1, watch: bool = False) -> Cost:
    """Time the ``artic`` command, and return the quickest of some runs."""
    command = [sys.executable, "-m", "artic", *arguments]
    return min(time_command(command, watch=watch) for _ in range(repeats))


def time_call(function: Callable[[], object], repeats: int = 1) -> Cost:
    """Time a function in this process, and return the quickest of some runs."""
    costs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        function()
        costs.append(Cost(time.perf_counter() - wall, time.process_time() - cpu))
    return min(costs)


def data_folder(name: str) -> Path:
    """Return one of the real corpora under ``$ARTIC_DATA``."""
    if not (folder := Path(os.environ.get("ARTIC_DATA", "")) / name).is_dir():
        sys.exit(f"Set ARTIC_DATA to the folder that holds {name}.")
    return folder.resolve()
