"""Compiling loops with numba."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function at its first call, keep the result on disk, and let threads run it."""
    _watch_compiler()
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def finite_kernel(function: F) -> F:
    """As `kernel`, with faster arithmetic that must never meet infinity or NaN."""
    _watch_compiler()
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function)


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once."""

    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("artic."):
            self.told = True
            logging.getLogger("artic").info("Compiling for this machine; later runs skip this.")

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _watch_compiler() -> None:
    event.register("numba:compile", _Notice())
