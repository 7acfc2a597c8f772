"""Learning what is normal for a sitting from a bounded sample of its sweeps."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.recording import Recording
from artic.core.sensors import find_sensor, role_of
from artic.core.workers import Workers
from artic.ema_io.session import Session
from artic.ema_io.session_files import PLATE_SENSORS
from artic.kinematics import history
from artic.kinematics.anatomy import guess_roles
from artic.kinematics.bite_plane import fit_bite_plane
from artic.kinematics.head import REFERENCE_CUTOFF, HeadTemplate, check_usable, fit_head_template
from artic.kinematics.limits import fit_limits
from artic.kinematics.references import guess_references
from artic.kinematics.rigid import Rigid
from artic.kinematics.samples import cut_pieces, pool
from artic.sessions.correction import Setup, correct_sweep, settle_six_degree
from artic.sessions.sittings import Sitting, find_sittings

N_PIECES = 24
_Poses = Mapping[tuple[str, ...], HeadTemplate]


@dataclass(frozen=True, eq=False)
class Survey:
    """A sitting, its ``chosen`` utterances, and a setup for each layout of channels in it.

    ``poses`` holds the speaker's first template for each set of references. The setups of a
    ``raw`` survey correct nothing.
    """

    sitting: Sitting
    chosen: Sequence[Utterance]
    setups: Mapping[Hashable, Setup]
    poses: _Poses
    raw: bool

    @property
    def main(self) -> Setup | None:
        """The setup of most of the sweeps; None if none could be read."""
        return next(iter(self.setups.values()), None)

    def setup_for(self, recording: Recording) -> Setup:
        """Return a sweep's setup. A sweep unlike all the sampled ones is judged by itself."""
        if setup := self.setups.get(layout_of(recording)):
            return setup
        pieces = _pieces(recording, self.sitting, N_PIECES)
        return _fit_setup(pieces, self.sitting, self.poses, self.raw)


def layout_of(recording: Recording) -> Hashable:
    """Return what sweeps must share to be compared. Some devices' rates wander a little."""
    return recording.sensors, recording.axes, recording.anatomical, round(np.log(recording.rate), 1)


def survey_sittings(
    corpus: Corpus, chosen: Corpus, workers: Workers, *, raw: bool = False
) -> Iterator[Survey]:
    """Survey, one after another, the sittings that hold chosen utterances.

    The sample comes from the whole sitting, so a sweep's result never depends on the choice.
    """
    poses: dict[str, dict[tuple[str, ...], HeadTemplate]] = {}
    for sitting in find_sittings(corpus):
        wanted = [utterance for utterance in sitting.utterances if utterance.id in chosen.by_id]
        first = sitting.speaker not in poses
        if not wanted and not (first and sitting.speaker in chosen.speakers):
            continue
        known = poses.setdefault(sitting.speaker, {})
        mine, setups = dict(known), {}
        for layout, pieces in _sample(sitting, workers):
            setups[layout] = setup = _fit_setup(pieces, sitting, mine, raw)
            if setup.template:
                mine.setdefault(setup.references, setup.template)
        if first:
            known.update(mine)
        if wanted:
            yield Survey(sitting, wanted, setups, mine, raw)


def need_sensor(given: str, recording: Recording, session: Session, key: str) -> str:
    """Return the sensor that a key of ``session.toml`` names."""
    if name := find_sensor(given, recording.sensors):
        return name
    raise InputError(
        f"{session.path} has {given!r} in {key}, but the sensors are "
        f"{', '.join(recording.sensors)}. Correct it."
    )


def _sample(sitting: Sitting, workers: Workers) -> list[tuple[Hashable, list[Recording]]]:
    sweeps = sitting.speech or sitting.utterances
    spread = np.linspace(0, len(sweeps) - 1, min(N_PIECES, len(sweeps))).round().astype(int)

    def read(index: int) -> list[Recording]:
        try:
            return _pieces(sweeps[index].read_recording(), sitting, N_PIECES // len(spread))
        except InputError:  # It is reported when the sweep's own turn comes.
            return []

    layouts: dict[Hashable, list[Recording]] = {}
    for pieces in filter(None, workers.map(read, spread.tolist())):
        layouts.setdefault(layout_of(pieces[0]), []).extend(pieces)
    return sorted(layouts.items(), key=lambda item: -len(item[1]))


def _pieces(recording: Recording, sitting: Sitting, n_most: int) -> list[Recording]:
    return cut_pieces(settle_six_degree(recording, sitting.session.corrected), n_most)


def _fit_setup(pieces: list[Recording], sitting: Sitting, poses: _Poses, raw: bool) -> Setup:
    session, first = sitting.session, pieces[0]
    declared = session.reference is not None or bool(first.references)
    references, evidence = (
        (first.references, "session.toml" if session.reference else "the files")
        if declared
        else guess_references(pieces)
    )
    masked = all(history.has_step(piece, history.MASKED) for piece in pieces)
    setup = Setup(
        limits=None if masked or raw else fit_limits(pieces),
        sample=first,
        references=references,
        evidence=evidence,
        corrected=session.corrected,
        reference_cutoff=session.filters.get("reference", REFERENCE_CUTOFF),
        unused=_unused(pieces, session, references),
    )
    done = all(history.has_step(piece, history.HEAD_CORRECTED) for piece in pieces)
    if references and not (raw or done or session.corrected):
        held = [piece for piece in pieces if history.has_step(piece, history.HELD_AT_ORIGIN)]
        template = fit_head_template(held or pieces, references)
        template = template.placed_on(poses[references]) if references in poses else template
        try:
            if not template.still:
                check_usable(template)
            setup = replace(setup, template=template)
        except InputError as error:
            remedy = "Correct reference under [head] in session.toml, or set corrected = true."
            setup = replace(setup, obstacle=f"{error} {remedy}" if declared else "")
    if session.bite_plate and not (raw or history.has_step(first, history.BITE_PLANE)):
        try:
            setup = replace(setup, bite_plane=_fit_plate(sitting, setup))
        except InputError as error:
            setup = replace(setup, obstacle=setup.obstacle or str(error))
    sample = pool([correct_sweep(piece, setup).recording for piece in pieces])
    return replace(setup, sample=sample, roles=guess_roles(sample, references))


def _unused(
    pieces: list[Recording], session: Session, references: Sequence[str]
) -> tuple[str, ...]:
    """Return the empty channels that nobody has named as a part of the speaker."""
    empty = np.all([piece.missing.all(axis=0) for piece in pieces], axis=0)
    sensors = pieces[0].sensors
    tools = [getattr(session.bite_plate, key, None) for key in PLATE_SENSORS[:4]]
    tools.append(session.palate and session.palate.sensor)
    named = {*session.sensors.values(), *session.renames.values()}
    named -= {find_sensor(tool, sensors) for tool in tools if tool}
    return tuple(
        name
        for name, is_empty in zip(sensors, empty, strict=True)
        if is_empty and not (name in named or name in references or role_of(name))
        if not empty.all()
    )


def _fit_plate(sitting: Sitting, setup: Setup) -> Rigid:
    session, keys = sitting.session, sitting.session.bite_plate
    if not (keys and keys.front and sitting.plate):
        raise InputError(f"[bite_plate] in {session.path} needs a sweep and a front sensor.")
    plate = sitting.read(sitting.plate)
    if plate.sensors != setup.sample.sensors:
        raise InputError(
            f"{sitting.plate} has other channels than the sweeps of {sitting.name}. Name the bite "
            "plate of that sitting, and keep each sitting in a folder of its own."
        )
    plate = correct_sweep(plate, setup, speech=False).recording
    sensors = {
        key: need_sensor(given, plate, session, "[bite_plate]")
        for key in PLATE_SENSORS
        if (given := getattr(keys, key))
    }
    try:
        return fit_bite_plane(plate, offset=keys.offset, **sensors)
    except InputError as error:
        raise InputError(f"{sitting.plate}: {error}") from None
