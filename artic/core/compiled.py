"""Compiling loops with numba."""

import logging
import os
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function at its first call, keep the result on disk, and let threads run it."""
    return _compile(function, fastmath=False)


def finite_kernel(function: F) -> F:
    """As `kernel`, with faster arithmetic that must never meet infinity or NaN."""
    return _compile(function, fastmath=True)


def inline_kernel(function: F) -> F:
    """Compile a small function as part of each kernel that calls it."""
    return numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)(function)


def _compile(function: F, *, fastmath: bool) -> F:
    _watch_compiler()
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    compiled._cache = _QuickCache(function)
    return compiled


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing numba's whole compiler, as its own cache does.

    That import is a third of the start-up of a command. Stored code needs only the runtime.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba watches a kernel's own file, but not those of the kernels that it takes in."""
        used = (v.py_func for v in self._py_func.__globals__.values() if isinstance(v, Dispatcher))
        files = sorted({function.__code__.co_filename for function in used})
        return super()._index_key(signature, codegen), *map(os.path.getmtime, files)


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
