"""Timing whole commands and Python calls. Only ratios within one run mean anything."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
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

    With ``watch``, its peak memory is found too, on Linux, with that of its child processes.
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
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(peaks))


def _watch(pid: int, peaks: list[float], ended: threading.Event) -> None:
    """``ru_maxrss`` would not do: a program inherits it from whatever started it."""

    def megabytes(process: object, file: str, key: str) -> float:
        found = re.search(rf"^{key}:\s*(\d+)", Path(f"/proc/{process}/{file}").read_text(), re.M)
        return int(found[1]) / 1024 if found else 0.0

    for tick in count():
        if ended.wait(0.1):
            return
        with suppress(OSError):
            peaks.append(megabytes(pid, "status", "VmHWM"))
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            if children and not tick % 20:
                peaks.append(sum(megabytes(p, "smaps_rollup", "Pss") for p in (pid, *children)))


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
