"""A file beside a converted sweep, for what the sweep's own format cannot hold."""

import hashlib
import json
import logging
from dataclasses import replace
from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import read_text, write_text
from artic.core.recording import Recording

_HEAD = {"format": "artic-history", "version": 1}


def history_path(path: Path) -> Path:
    """Return where a sweep's history is kept."""
    return path.with_name(f"{path.name}.history.json")


def write_history(path: Path, recording: Recording) -> None:
    """Keep the history, references and frame of the recording that was just written to ``path``."""
    facts = {
        "sha256": _digest(path),
        "anatomical": recording.anatomical,
        "references": [recording.sensors.index(name) + 1 for name in recording.references],
        "history": recording.history,
    }
    write_text(history_path(path), json.dumps(_HEAD | facts, indent=2) + "\n")


def with_history(path: Path, recording: Recording, *, axes_given: bool) -> Recording:
    """Return what was read from ``path`` with what `write_history` kept, if that is about it."""
    if not (kept := history_path(path)).is_file():
        return recording
    try:
        facts = json.loads(read_text(kept))
        if {key: facts[key] for key in _HEAD} != _HEAD:
            raise ValueError
        if facts["sha256"] != _digest(path):
            logging.getLogger("artic").warning(f"Ignored {kept}, as {path.name} has changed since.")
            return recording
        references = tuple(recording.sensors[channel - 1] for channel in facts["references"])
        return replace(
            recording,
            anatomical=recording.anatomical and (axes_given or bool(facts["anatomical"])),
            references=references or recording.references,
            history=(*map(str, facts["history"]), *recording.history),
        )
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{kept} is damaged, or is from a later release. Convert the sweep again."
        ) from None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
