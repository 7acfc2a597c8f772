"""How simulated speakers differ."""

from dataclasses import dataclass

from artic.core.errors import InputError, check_range

REFERENCE_LENGTH = 175.0
_VOICES = [
    ("f", 155.0, 200.0, 1.0),
    ("m", 175.0, 115.0, 1.0),
    ("f", 148.0, 225.0, 1.1),
    ("m", 183.0, 100.0, 0.92),
    ("f", 161.0, 180.0, 0.95),
    ("m", 168.0, 130.0, 1.08),
]


@dataclass(frozen=True)
class Speaker:
    """A simulated speaker.

    Attributes
    ----------
    name
        Letters, digits, - and _. It names the speaker's folder.
    tract_length
        From glottis to lips, in mm. It scales the anatomy, and so the formants.
    pitch
        Mean fundamental frequency, in Hz.
    rate
        Speaking rate, where 1 is about four syllables a second.
    severity
        From 0 to 1: slower, weaker and less regular gestures and a leaking velum. It is a dial
        for tests, and no model of any clinical condition.
    """

    name: str = "msim1"
    tract_length: float = REFERENCE_LENGTH
    pitch: float = 115.0
    rate: float = 1.0
    severity: float = 0.0

    def __post_init__(self) -> None:
        if not self.name.replace("_", "").replace("-", "").isalnum():
            raise InputError(f"A speaker's name has letters, digits, - and _; got {self.name!r}.")
        check_range("tract_length", self.tract_length, 100, 220)
        check_range("pitch", self.pitch, 60, 400)
        check_range("rate", self.rate, 0.25, 2)
        check_range("severity", self.severity, 0, 1)

    @property
    def scale(self) -> float:
        """Size beside a vocal tract of 175 mm."""
        return self.tract_length / REFERENCE_LENGTH


def make_speakers(n_speakers: int) -> tuple[Speaker, ...]:
    """Return different speakers, named in MOCHA's manner.

    >>> [speaker.name for speaker in make_speakers(3)]
    ['fsim0', 'msim1', 'fsim2']
    """
    check_range("speakers", n_speakers, 1, 100)
    speakers = []
    for index in range(n_speakers):
        lap, voice = divmod(index, len(_VOICES))
        sex, length, pitch, rate = _VOICES[voice]
        name = f"{sex}si{chr(ord('m') + index // 10)}{index % 10}"
        speakers.append(Speaker(name, length + 0.7 * lap * (-1) ** lap, pitch + 2 * lap, rate))
    return tuple(speakers)
