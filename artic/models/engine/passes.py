"""The statistics of slow passes, kept on disk so that a stopped training resumes.

Training is deterministic, so a second run asks for the same passes again. Each is stored under a
digest of the parameters and the data that it was computed from, and so is never stale.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

import artic
from artic.core.files import PathLike, atomic
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch
from artic.models.engine.statistics import Statistics

SLOW_SECONDS = 2.0


@contextmanager
def scratch_for(out: PathLike | None) -> Iterator[Path | None]:
    """Yield the folder for the passes of the model file ``out``, and clear it after success."""
    folder = None if out is None else Path(f"{out}.passes")
    if folder and any(folder.glob("*.pass.npz")):
        logging.getLogger("artic").info("Resuming from %s, as far as the job is the same.", folder)
    yield folder
    if folder:
        for path in folder.glob("*.pass.npz"):
            path.unlink()
        with suppress(OSError):
            folder.rmdir()


def remembered(
    compute: Callable[[], Statistics], hmms: Hmms, batches: Sequence[Batch], folder: Path | None
) -> Statistics:
    """Return the statistics of a pass from the folder, or compute them and keep them if slow."""
    path = folder / _name(hmms, batches) if folder and folder.is_dir() else None
    if path and path.exists():
        with suppress(OSError, ValueError, KeyError, BadZipFile), np.load(path) as stored:
            streams = range(len(hmms.emissions.streams))
            return Statistics(
                tuple(stored[f"moments{index}"] for index in streams),
                tuple(stored[f"codes{index}"] for index in streams),
                stored["transitions"],
                *(stored[name].item() for name in ("log_likelihood", "n_frames", "n_failed")),
            )
    began = time.monotonic()
    statistics = compute()
    if folder and time.monotonic() - began >= SLOW_SECONDS:
        with atomic(path or folder / _name(hmms, batches)) as temporary:
            np.savez(
                temporary,
                allow_pickle=False,
                transitions=statistics.transition_counts,
                log_likelihood=statistics.log_likelihood,
                n_frames=statistics.n_frames,
                n_failed=statistics.n_failed,
                **{f"moments{index}": part for index, part in enumerate(statistics.moments)},
                **{f"codes{index}": part for index, part in enumerate(statistics.code_counts)},
            )
    return statistics


def _name(hmms: Hmms, batches: Sequence[Batch]) -> str:
    arrays = [hmms.log_transitions]
    for stream in hmms.emissions.streams:
        arrays += [stream.sizes, stream.weights, stream.means, stream.variances]
        arrays += [] if stream.code_components is None else [stream.code_rows, stream.code_shares]
    digest = hashlib.sha256(artic.__version__.encode())
    for values in arrays:
        digest.update(np.ascontiguousarray(values).data)
    for batch in batches:
        digest.update(batch.digest)
    return f"{digest.hexdigest()[:32]}.pass.npz"
