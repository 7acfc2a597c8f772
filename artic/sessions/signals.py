"""Derived signals of the sweeps of a sitting."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from artic.core.errors import InputError, check_choice
from artic.core.recording import Recording
from artic.core.sensors import TONGUE, role_of
from artic.core.workers import Workers
from artic.kinematics.jaw import METHODS, decouple_jaw
from artic.kinematics.tract import Signal, derive_signal, needs_palate, sensor_for
from artic.sessions.cleaning import Cleaned
from artic.sessions.palates import Palate, estimate_palate
from artic.sessions.survey import Survey


@dataclass(frozen=True, eq=False)
class Deriver:
    """What a sitting's signals need: its ``palate``, and the method of ``jaw`` decoupling."""

    palate: Palate | None
    jaw: str | None

    @classmethod
    def of(
        cls, survey: Survey, signals: Iterable[str], jaw: str | None, workers: Workers
    ) -> "Deriver":
        """Find the palate if a signal needs it, and say which sensors are guessed."""
        against_palate = any(map(needs_palate, signals))
        if jaw is not None:
            check_choice("jaw", jaw, METHODS)
            if against_palate:
                raise InputError(
                    "A tongue that is decoupled from the jaw has no true distance to the palate. "
                    "Measure the two in separate runs."
                )
        if survey.main and (roles := survey.main.roles):
            guesses = ", ".join(f"{sensor} = {role}" for role, sensor in roles.items())
            logging.getLogger("artic").info(
                f"{survey.sitting.name}: Judged by their places, {guesses}. Name the sensors in "
                "session.toml to be sure."
            )
        return cls(estimate_palate(survey, workers) if against_palate else None, jaw)

    def prepare(self, cleaned: Cleaned) -> Recording:
        """Return the sweep, decoupled from the jaw if that is wanted."""
        recording, setup = cleaned.recording, cleaned.setup
        if self.jaw is None:
            return recording
        jaw = [sensor_for(recording, "jaw", setup.roles)]
        jaw += [name for name in recording.sensors if role_of(name) in ("jaw", "jaw_side")]
        riding = [sensor_for(recording, role, setup.roles) for role in (*TONGUE, "lower_lip")]
        riding += [name for name in recording.sensors if role_of(name) in TONGUE]
        return decouple_jaw(
            recording,
            list(dict.fromkeys(filter(None, jaw))),
            sensors=list(dict.fromkeys(filter(None, riding))),
            method=self.jaw,
            session=setup.sample,
        )

    def derive(self, recording: Recording, name: str, cleaned: Cleaned) -> Signal:
        """Compute a signal of what `prepare` gave."""
        palate = self.palate.points if self.palate else None
        return derive_signal(recording, name, palate=palate, roles=cleaned.setup.roles)


def value_columns(signal: Signal, stem: str) -> list[str]:
    """Return names for a signal's columns: ``stem`` for one, or one like ``stem_x`` an axis."""
    return [stem] if len(signal.letters) < 2 else [f"{stem}_{axis}" for axis in signal.letters]
