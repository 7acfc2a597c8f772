"""The statistics of slow passes, kept on disk so that a stopped training resumes.

Training is deterministic, so a second run asks for the same passes again.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from artic.core.files import PathLike, atomic
from artic.core.scratch import digest_of, scratch_in
from artic.models.engine.hmms import Hmms
from artic.models.engine.statistics import Data, Statistics

SLOW_SECONDS = 2.0
_SUFFIX = ".pass.npz"


def scratch_for(out: PathLike | None) -> AbstractContextManager[Path | None]:
    """Return the place for the passes of the model file ``out``."""
    return scratch_in(None if out is None else Path(f"{out}.passes"), _SUFFIX)


def remembered(
    compute: Callable[[], Statistics], hmms: Hmms, batches: Data, folder: Path | None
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


def _name(hmms: Hmms, batches: Data) -> str:
    return digest_of(hmms.digest, *(batch.digest for batch in batches)) + _SUFFIX
