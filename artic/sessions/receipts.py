"""What a cleaned sweep's file says of its making, so that a stopped run can take it up.

The receipt lies in the file itself, so the two are written in one atomic step.
"""

import hashlib
import json
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import artic
from artic.core.errors import InputError
from artic.core.recording import Recording
from artic.ema_io.hdf5 import create_hdf5, open_hdf5, store_recording
from artic.sessions.cleaning import Plan
from artic.sessions.correction import Setup
from artic.sessions.flags import Flag


class Receipt(NamedTuple):
    """What `clean_corpus` reports of a sweep. The counts are of its working sensors' samples.

    ``movement`` and ``n_overruled`` are those of `Corrected`.
    """

    id: str
    flags: list[Flag]
    references: tuple[str, ...]
    movement: list[list[float]]
    n_samples: int
    n_filled: int
    n_missing: int
    n_overruled: int


def plan_key(utterance_id: str, plan: Plan) -> str:
    """Return a digest of all that decides a clean sweep: its id, its plan and the program."""
    text = json.dumps([utterance_id, plan, _program()], default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def write_with_receipt(path: Path, recording: Recording, key: str, receipt: Receipt) -> None:
    """Write a clean sweep."""
    with create_hdf5(path) as file:
        store_recording(file, recording)
        file.attrs.update(cleaning_key=key, cleaning_receipt=json.dumps(receipt))


def read_receipt(path: Path, key: str) -> Receipt | None:
    """Return a file's receipt, if the file is whole and was written with this key."""
    try:
        with open_hdf5(path) as file:
            if file.attrs.get("cleaning_key") != key:
                return None
            name, flags, references, *rest = json.loads(file.attrs["cleaning_receipt"])
    except InputError:
        return None
    return Receipt(name, [Flag(*flag) for flag in flags], tuple(references), *rest)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        digest = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return value.dtype.str, value.shape, digest
    if isinstance(value, np.generic):
        return value.item()
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Setup):
        del parts["sample"]  # It is large, and only what was fitted to it is used.
    return parts


@cache
def _program() -> tuple[str, str, str]:
    """A checkout changes between releases, so the code counts as well as its version."""
    root, code = Path(artic.__file__).parent, hashlib.sha256()
    for package in ("core", "ema_io", "kinematics", "sessions"):
        for path in sorted((root / package).glob("*.py")):
            code.update(path.read_bytes())
    return artic.__version__, np.__version__, code.hexdigest()
