"""The fitness of every design that a search has tried, kept on disk so that it can resume."""

import json
import logging
from pathlib import Path

import numpy as np

from artic.analysis.fitness import Fitness
from artic.core.errors import InputError
from artic.core.files import read_text, write_text
from artic.models.topology.bank import Design
from artic.models.topology.genetic import decode, encode

_HEAD = {"format": "artic-topology-search", "version": 1}


def read_journal(path: Path, digest: str) -> dict[Design, Fitness]:
    """Return what an interrupted search on the same data and settings had found."""
    if not path.exists():
        return {}
    try:
        stored = json.loads(read_text(path))
        if {key: stored[key] for key in _HEAD} != _HEAD:
            raise ValueError
        tried = {
            decode(np.array(genes)): Fitness(*map(float, own)) for genes, own in stored["tried"]
        }
        is_same = stored["digest"] == digest
    except (ValueError, KeyError, TypeError, IndexError):
        raise InputError(
            f"{path} is where this search keeps its progress, but it holds something else. Move it."
        ) from None
    logging.getLogger("artic").info(
        f"Resuming after {len(tried)} designs."
        if is_same
        else f"{path} is from a search on other data or settings. Starting afresh."
    )
    return tried if is_same else {}


def write_journal(path: Path, digest: str, tried: dict[Design, Fitness]) -> None:
    """Write the progress atomically."""
    rows = [[encode(design).tolist(), list(map(str, own))] for design, own in tried.items()]
    write_text(path, json.dumps(_HEAD | {"digest": digest, "tried": rows}))
