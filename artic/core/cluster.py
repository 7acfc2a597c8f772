"""Running work on a Dask cluster."""

import io
import logging
import pickle
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from artic.core.errors import ArticError

_CONNECT_SECONDS = 15
_KEPT_FUNCTIONS = 4

ACTIVE: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Within this block, run the heavy steps on the Dask scheduler at an address.

    Those are the statistics of training, decoding, the grids of experiments and the topology
    search. Results equal those of a local run. The workers need the same release of artic, and
    must see the corpus under the same path. None stands for this machine alone.
    """
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ArticError(
            'A cluster needs Dask. Install it with: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ArticError(
            f"No Dask scheduler answers at {scheduler} ({error}). Give the address that "
            "`dask scheduler` printed, like tcp://head:8786."
        ) from None
    token = ACTIVE.set(Cluster(client))
    try:
        if not client.nthreads():
            logging.getLogger("artic").info("Waiting for the cluster's first worker.")
        yield
    finally:
        ACTIVE.reset(token)
        client.close()


class Cluster:
    """Maps functions over items on a scheduler, which redoes whatever a lost worker held."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._functions: dict[Hashable, Any] = {}
        self._items: dict[Hashable, Any] = {}

    def map(
        self, function: Callable[[Any], Any], items: Sequence[Any], *, keep: str | None
    ) -> Iterator[Any]:
        """Yield the results in order. ``keep`` is as for `Workers.spread`."""
        if keep == "function":
            sent = self._functions.pop(function, None) or self._send(function)
            self._functions = dict([*self._functions.items(), (function, sent)][-_KEPT_FUNCTIONS:])
        else:
            sent = self._send(function)
        if keep == "items":
            self._items = {item: self._items.get(item) or self._send(item) for item in items}
            arguments = [self._items[item] for item in items]
        else:
            arguments = list(map(_pickle, items))
        futures = [self._client.submit(_run, sent, item, pure=False) for item in arguments]
        return self._gather(futures[::-1])

    def _send(self, value: object) -> Any:
        # A task, unlike scattered data, can be run again if its worker dies.
        return self._client.submit(_load, _pickle(value), pure=False)

    def _gather(self, futures: list[Any]) -> Iterator[Any]:
        from distributed import KilledWorker

        try:
            while futures:
                yield futures.pop().result()
        except (KilledWorker, CancelledError, ImportError, ConnectionError) as error:
            raise ArticError(
                f"The cluster could not finish ({type(error).__name__}: {error}). Check that the "
                "scheduler runs, and that its workers have this artic and enough memory."
            ) from None


def _pickle(value: object) -> bytes:
    """Workers have another working folder, so every path travels as an absolute one."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            if isinstance(part, Path):
                return Path, (str(part.absolute()),)
            return super().reducer_override(part)

    Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _load(data: bytes) -> Any:
    value = pickle.loads(data)
    threadpool_limits(1)
    return value


def _run(function: Callable[[Any], Any], item: Any) -> Any:
    return function(pickle.loads(item) if isinstance(item, bytes) else item)
