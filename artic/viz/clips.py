"""A clip: one stretch of movement, with the sound, labels and palate that go with it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.labels import Interval, Tier, is_silence
from artic.core.recording import Recording, in_space
from artic.viz import shapes

PHONES = "phones"
_MAX_NOTEBOOK_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Clip(ReadOnlyArrays):
    """What a picture of one utterance shows. `read_clip` makes one.

    Attributes
    ----------
    recording
        The chosen sensors and times. Every sensor has some data.
    start, end
        In seconds. ``audio`` starts at ``start``.
    tiers
        Labels as written, under the name of their tier. A point is an interval of no length.
    phones
        The phone labels as a recogniser reads them, if a file has them.
    palate
        (point, 2) front and up, in mm.
    left_out
        Unnamed sensors that stand still outside the mouth, as head references do.
    """

    recording: Recording
    title: str
    start: float
    end: float
    colours: Mapping[str, str] = field(repr=False)
    audio: Audio | None = None
    tiers: Mapping[str, Tier] = field(default_factory=dict, repr=False)
    palate: Array | None = field(default=None, repr=False)
    bite_plane: bool = False
    phones: Tier = field(default=(), repr=False)
    left_out: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        """Show the player in a notebook, or the recording's summary if it is long."""
        from artic.viz.player import player_page

        if self.end - self.start > _MAX_NOTEBOOK_SECONDS:
            return self.recording._repr_html_()
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:860px;border:0" '
            f'title="artic player" srcdoc="{escape(player_page(self))}"></iframe>'
        )

    @cached_property
    def positions(self) -> Array:
        """(time, sensor, 3) in mm."""
        return in_space(self.recording.positions)

    @cached_property
    def centres(self) -> Array:
        """(sensor, 3) the median position of each sensor."""
        return shapes.centres_of(self.positions)

    @cached_property
    def curves(self) -> list[shapes.Curve]:
        """The tongue, lips and jaw."""
        return shapes.find_curves(self.recording.sensors, self.centres)

    @cached_property
    def strays(self) -> Array:
        """(time, sensor) True for wild samples. They are drawn, but do not set the scale."""
        return shapes.strays(self.positions)

    @cached_property
    def ranges(self) -> Array:
        """(2, sensor, 3) the lowest and the highest position of each sensor, without strays."""
        tame = np.where(self.strays[..., None], np.nan, self.positions)
        return np.array([np.nanmin(tame, axis=0), np.nanmax(tame, axis=0)])

    @cached_property
    def roof(self) -> Array | None:
        """(point, 3) the palate, in the upright plane through the tongue."""
        if self.palate is None:
            return None
        tongue = [list(curve.sensors) for curve in self.curves if curve.part == "tongue"]
        midline = np.median(self.centres[tongue[0] if tongue else slice(None), 1])
        return np.insert(self.palate, 1, midline, axis=1)

    @cached_property
    def box(self) -> Array:
        """(2, 3) opposite corners of a box, on multiples of 5 mm, that holds everything."""
        points = np.vstack([*self.ranges, *([] if self.roof is None else [self.roof])])
        box = 5 * np.array([np.floor(points.min(0) / 5 - 0.5), np.ceil(points.max(0) / 5 + 0.5)])
        if self.is_flat:
            box[:, 1] = 0
        return box

    @property
    def is_flat(self) -> bool:
        """Whether the data is midsagittal."""
        return len(self.recording.axes) == 2

    def tier(self) -> Tier:
        """Return the phones, or else the tier with most intervals."""
        if not self.tiers:
            raise InputError(
                f"{self.title} has no labels. Name a label file, or put one beside it."
            )
        finest = max(self.tiers.values(), key=lambda tier: sum(a < b for a, b, _ in tier))
        return self.phones or self.tiers.get(PHONES) or finest

    def labelled(self, labels: Collection[str]) -> list[Interval]:
        """Return the intervals of any tier that have one of these labels, in order."""
        tiers = (self.phones, *self.tiers.values())
        return sorted({interval for tier in tiers for interval in tier if interval.label in labels})

    def samples_in(self, interval: Interval) -> slice:
        """Return the samples from an interval's start up to its end."""
        times = (np.array(interval[:2]) - self.recording.start) * self.recording.rate
        return slice(*np.ceil(times - 1e-6).clip(0, self.recording.n_samples).astype(int))

    def sample_at(self, time: float) -> int | None:
        """Return the sample nearest to a time, or None outside the recording."""
        sample = round((time - self.recording.start) * self.recording.rate)
        n_samples = self.recording.n_samples
        return min(max(sample, 0), n_samples - 1) if -1 <= sample <= n_samples else None

    def pose(self, time: float) -> Array:
        """Return (sensor, 3) the positions at a time; NaN outside the recording."""
        sample = self.sample_at(time)
        return np.nan * self.centres if sample is None else self.positions[sample]

    def typical_time(self) -> float:
        """Return the moment at which the sensors are nearest to their medians."""
        distances = np.linalg.norm(self.positions - self.centres, axis=2)
        return float(self.recording.times[np.nan_to_num(distances, nan=1e3).sum(axis=1).argmin()])

    def labels_at(self, time: float) -> list[str]:
        """Return what each tier says at a time, leaving out silence."""
        labels = (text for tier in self.tiers.values() for a, b, text in tier if a <= time < b)
        return list(dict.fromkeys(label for label in labels if not is_silence(label)))


def marked(title: str, simulated: bool) -> str:
    """Return a printable title, which says so if the data is simulated."""
    title = title.encode(errors="replace").decode()  # A file's name need not be valid text.
    unsaid = simulated and "simulated" not in title.casefold()
    return f"{title} (simulated)".strip() if unsaid else title
