"""Giving a converted corpus the facts and palates that cleaning and measuring will need."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from artic.analysis.convert_file import choose_sensors
from artic.analysis.convert_formats import Format
from artic.core.corpus import Source, Utterance
from artic.core.errors import InputError
from artic.core.outputs import write_results
from artic.core.recording import Recording
from artic.core.sensors import find_sensor, speech_sensors
from artic.core.skips import Skip
from artic.ema_io.articulation import read_beside
from artic.ema_io.corpora.writing import path_for
from artic.ema_io.hdf5 import write_hdf5
from artic.ema_io.palate import find_palate, format_outline, is_outline, read_outline
from artic.ema_io.session import FILE_NAME, Session, find_session
from artic.ema_io.session_files import DEVICE, PLATE_SENSORS, update_sections
from artic.kinematics import history

_Keys = dict[str, Any]
_LOST = f"parts of {FILE_NAME} that cannot be carried over"
_SECTIONS = ("ema", "head", "bite_plate", "palate", "filters")


class _Facts(NamedTuple):
    """What holds for the sweeps of a folder. The ``tools`` are the plate's and palate's files."""

    session: Session
    sections: dict[str, _Keys]
    tools: dict[str, Path | None]


def carry_sessions(
    out: Path, utterances: Sequence[Utterance], form: Format, sensors: Sequence[str] | None
) -> Iterator[Skip]:
    """Write what ``session.toml`` said and the new files do not, and yield what is lost.

    Sensors are given by name, as their channels may have changed.
    """
    sweeps = {
        path_for(out, utterance, form.suffixes[0]): utterance.articulation
        for utterance in utterances
        if utterance.articulation
    }
    copies = {source.path.resolve(): path for path, source in sweeps.items()}
    folders: dict[Path, list[Path]] = {}
    for path, source in sweeps.items():
        folders.setdefault(source.path.parent, []).append(path)
    groups: dict[str, tuple[_Facts, list[Path]]] = {}
    for paths in folders.values():
        try:
            facts = _find_facts(sweeps[paths[0]], form, sensors)
            groups.setdefault(repr(facts), (facts, []))[1].extend(paths)
        except InputError as error:
            yield Skip(_LOST, str(error))
    taken = set()
    for (session, general, tools), paths in sorted(
        groups.values(), key=lambda g: len(g[1][0].parts)
    ):
        homes = {path.parent for path in paths}
        # One file serves if all agree. A file for each sweep would make each a sitting.
        if len(groups) == 1 or len(homes) == len(paths):
            homes = {Path(os.path.commonpath(list(homes)))}
        for home in sorted(homes):
            if home in taken:
                yield Skip(_LOST, f"{home} would need two. Clean before you convert.")
                continue
            taken.add(home)
            sections = {name: general.get(name, {}) for name in _SECTIONS}
            for name, tool in tools.items():
                try:
                    if tool and not is_outline(tool):
                        sweep = read_beside(sweeps[paths[0]], tool, session)
                        copy = copies.get(tool.resolve())
                        sections[name] = _carry_tool(name, session, sweep, sensors, home, copy)
                except InputError as error:
                    yield Skip(_LOST, f"[{name}] of {session.path}: {error}")
            # An empty file keeps the bite plate of a folder above from applying here.
            below = any(parent in taken for parent in home.parents)
            if below or any(sections.values()) or (home / FILE_NAME).exists():
                update_sections(home / FILE_NAME, sections, warn=True)
    yield from _carry_outlines(out, utterances)


def _find_facts(source: Source[Recording], form: Format, sensors: Sequence[str] | None) -> _Facts:
    session, whole = find_session(source.path.parent), source.read()
    kept = choose_sensors(source.path, whole, sensors)
    filters = {
        name or key: cutoff
        for key, cutoff in session.filters.items()
        if (name := find_sensor(key, whole.sensors)) is None or name in kept.sensors
    }
    head: _Keys = {} if session.corrected is None else {"corrected": session.corrected}
    if session.reference == () or (kept.references and not form.keeps_history):
        head["reference"] = kept.references
    if not form.keeps_history:
        filters = dict.fromkeys(_filtered_kinds(kept), 0.0) | filters
        if history.has_step(kept, history.HEAD_CORRECTED):
            head["corrected"] = True
    ema = {} if kept.anatomical or form.keeps_frame else {"axes": DEVICE}
    plate, palate = session.locate_plate(source.path), session.locate_palate(source.path)
    sections: dict[str, _Keys] = {"ema": ema, "head": head, "filters": filters}
    return _Facts(session, sections, {"bite_plate": plate, "palate": palate})


def _carry_tool(
    section: str,
    session: Session,
    sweep: Recording,
    sensors: Sequence[str] | None,
    home: Path,
    copy: Path | None,
) -> _Keys:
    """Return [bite_plate] or [palate]. A sweep that has no ``copy`` yet gets a hidden one."""
    keys, kept = asdict(getattr(session, section)), choose_sensors("Its sweep", sweep, sensors)
    given = {key: keys[key] for key in (*PLATE_SENSORS, "sensor") if keys.get(key)}
    names = {key: find_sensor(sensor, sweep.sensors) for key, sensor in given.items()}
    if lost := [given[key] for key, name in names.items() if name not in kept.sensors]:
        raise InputError(f"The converted sweeps have no sensor {', '.join(lost)}.")
    if copy is None:
        write_hdf5(copy := home / f".{section}.h5", kept)
    place = Path(os.path.relpath(copy, home)).as_posix()
    return keys | names | {"file" if section == "palate" else "sweep": place}


def _filtered_kinds(recording: Recording) -> list[str]:
    """Return the keys of [filters] whose sensors need no further filter."""
    done, dead = history.cutoffs_applied(recording), np.atleast_1d(recording.missing.all(axis=0))
    rough = {n for i, n in enumerate(recording.sensors) if not (i in done or dead[i])}
    if history.has_step(recording, history.CLEANED) or not rough:
        return ["speech", "reference"]
    return [] if rough & set(speech_sensors(recording)) else ["speech"]


def _carry_outlines(out: Path, utterances: Sequence[Utterance]) -> Iterator[Skip]:
    homes: dict[str, dict[str, Path]] = {}
    for utterance in utterances:
        if source := utterance.articulation:
            homes.setdefault(utterance.id.rpartition("/")[0], {})[utterance.speaker] = source.path
    for home, speakers in homes.items():
        for speaker, sweep in speakers.items():
            name = Path(home, "palate.csv" if len(speakers) == 1 else f"{speaker}_pal.dat")
            try:
                if (palate := find_palate(sweep)) and is_outline(palate):
                    write_results(out, {name.as_posix(): format_outline(read_outline(palate))})
            except InputError as error:
                yield Skip("palates that were not written", str(error))
