"""Writing a folder of results without replacing anything of the user's."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.files import claim_folder, write_bytes, write_text
from artic.core.skips import name_some
from artic.core.workers import SERIAL, Workers

FILES_PER_PROCESS = 500
TEXT_AT_ONCE = 2**25
"""Characters to gather for `write_results`, each call of which also rewrites its list of files."""
_LEDGER = ".artic-written"
_UNFINISHED = ".artic-unfinished"


def check_results(folder: Path, names: Iterable[str]) -> dict[str, list[str]]:
    """Refuse to replace a file that artic did not write, or that was edited since.

    Returns the digests that each result in the folder may have.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    try:
        ledger = dict(json.loads((folder / _LEDGER).read_bytes()))
    except (OSError, ValueError, TypeError):
        ledger = {}
    foreign = [
        name
        for name in names
        if (path := folder / name).exists()
        and (path.is_dir() or _digest(path.read_bytes()) not in ledger.get(name, ()))
    ]
    if foreign:
        raise InputError(
            f"{folder} holds files that artic did not write, or that were edited since: "
            f"{name_some(foreign, 3)}. Move them, or choose another folder for the results."
        )
    return ledger


def check_outside(folder: Path, corpus: Corpus) -> None:
    """Refuse to put TextGrids among the files of a corpus, where they would pass for its labels."""
    place = folder.resolve()
    homes = {path.parent for utterance in corpus for path in utterance.paths}
    if place.is_relative_to(corpus.root.resolve()) and any(
        home.resolve().is_relative_to(place) for home in homes
    ):
        raise InputError(
            f"{folder} holds files of the corpus, and TextGrids written there would be read as "
            "its labels. Name a new folder for the results."
        )


def check_unshared(folder: Path, name: str, command: str) -> None:
    """Refuse a folder in which another command, known by the file ``name``, keeps TextGrids."""
    if (folder / name).exists():
        raise InputError(
            f"{folder} holds the results of `artic {command}`, whose TextGrids would be replaced. "
            "Name another folder."
        )


def write_results(
    folder: Path, files: Mapping[str, str | bytes], workers: Workers = SERIAL
) -> None:
    """Write files by their paths under a folder, each atomically."""
    ledger = check_results(folder, files)
    claim_folder(folder)
    contents = {
        name: data.encode(errors="surrogateescape") if isinstance(data, str) else data
        for name, data in files.items()
    }
    # The ledger comes first and keeps the old digests, so an interrupted run can be repeated.
    for name, data in contents.items():
        ledger[name] = sorted({*ledger.get(name, ()), _digest(data)})
    write_text(folder / _LEDGER, json.dumps(ledger))
    if is_several := len(contents) > 1:
        write_text(folder / _UNFINISHED, "")
    writers = workers.in_processes(least=FILES_PER_PROCESS)
    list(writers.map(lambda name: write_bytes(folder / name, contents[name]), contents))
    if is_several:
        (folder / _UNFINISHED).unlink(missing_ok=True)


def check_finished(folder: Path) -> None:
    """Refuse a folder whose writing was stopped, as it may mix the results of two runs."""
    if (folder / _UNFINISHED).exists():
        raise InputError(f"{folder} holds an unfinished run. Repeat the command that wrote it.")


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()
