"""One simulated utterance."""

from dataclasses import dataclass, field

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.audio import Audio
from artic.core.errors import InputError, check_choice, check_range
from artic.core.labels import Tier
from artic.core.recording import Recording
from artic.core.skips import name_some
from artic.simulate import anatomy, gestures, sound
from artic.simulate.phones import LEXICON
from artic.simulate.speakers import Speaker

Seed = int | tuple[int, ...]
_RATES = (100, 125, 200, 250, 500, 1000)
_SENSOR_NOISE = 0.03  # mm


@dataclass(frozen=True, eq=False)
class SimulatedUtterance(ReadOnlyArrays):
    """Everything about one simulated utterance. ``palate`` is (point, 2), front and up in mm."""

    text: str
    speaker: Speaker
    recording: Recording = field(repr=False)
    audio: Audio = field(repr=False)
    phones: Tier = field(repr=False)
    words: Tier = field(repr=False)
    palate: Array = field(repr=False)


def simulate_utterance(
    text: str | None = None,
    *,
    speaker: Speaker | None = None,
    noise: float = 1.0,
    rate: int = 200,
    seed: Seed = 0,
) -> SimulatedUtterance:
    """Simulate the movement and the sound of one utterance.

    Parameters
    ----------
    text
        Words of `artic.simulate.phones.LEXICON`. By default five to nine random ones.
    speaker
        By default a healthy speaker with a vocal tract of 175 mm.
    noise
        Scales the room's noise and the sensors' noise; 0 removes both.
    rate
        Of the sensors, in Hz: 100, 125, 200, 250, 500 or 1000. The sound does not depend on it.
    seed
        Another seed gives another token of the same text.

    Examples
    --------
    >>> said = simulate_utterance("blue moon")
    >>> [phone.label for phone in said.phones if phone.label != "sil"]
    ['b', 'l', 'uw', 'm', 'uw', 'n']
    """
    check_range("noise", noise, 0, 100)
    check_choice("rate", rate, _RATES)
    check_range("seed", np.min(seed), 0, np.inf)
    speaker = speaker or Speaker()
    rng = np.random.default_rng(seed)
    words = (
        rng.choice(list(LEXICON), rng.integers(5, 10)).tolist() if text is None else _words(text)
    )
    phones, spoken = gestures.plan_timing(words, speaker, rng)
    tract = gestures.move_tract(phones, speaker, rng)

    def every(step: int) -> gestures.Tract:
        return {name: values[::step] for name, values in tract.items()}

    frames = every(gestures.RATE * sound.HOP // sound.RATE)
    shapes, _ = anatomy.place_sensors(frames)
    samples = sound.make_sound(shapes, frames["voicing"], frames["pressure"], speaker, noise, rng)

    positions, orientations = anatomy.place_sensors(every(gestures.RATE // rate))
    errors = rng.standard_normal(positions.shape, np.float32)
    recording = Recording(
        positions=(speaker.scale * positions + noise * _SENSOR_NOISE * errors).astype(np.float32),
        rate=float(rate),
        sensors=anatomy.SENSORS,
        orientations=orientations.astype(np.float32),
        fit_error=3 + 0.2 * np.abs(errors[..., 0]),
        references=tuple(anatomy.REFERENCES),
        history=("simulated",),
    )
    audio = Audio(samples[: round(phones[-1].end * sound.RATE)], sound.RATE)
    palate = speaker.scale * anatomy.palate_outline()
    return SimulatedUtterance(" ".join(words), speaker, recording, audio, phones, spoken, palate)


def _words(text: str) -> list[str]:
    words = [word for token in text.casefold().split() if (word := token.strip(".,;:!?"))]
    if not words or (unknown := [word for word in words if word not in LEXICON]):
        raise InputError(
            f"The simulator cannot say {name_some(unknown) if words else 'an empty text'}. "
            f"It knows: {' '.join(LEXICON)}."
        )
    return words
