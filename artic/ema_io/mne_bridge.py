"""To and from MNE-Python: `mne.io.Raw` with annotations, epochs around labels, and FIF files."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike, atomic, read_bytes
from artic.core.labels import Interval, Labels, Point, Tier, is_silence
from artic.core.recording import ANATOMICAL, MIDSAGITTAL, Recording
from artic.core.skips import name_some
from artic.ema_io.columns import find_columns

FORMAT = "artic-recording"
_GAP = "BAD_missing"
_ANCHORS = {"start": 0.0, "middle": 0.5, "end": 1.0}


def to_mne(recording: Recording, labels: Labels | Mapping[str, Tier] | None = None) -> Any:
    """Return a sweep as `mne.io.Raw`, with ``misc`` channels like ``tongue_tip_x``, in mm.

    Time 0 is the first sample. A label becomes an annotation like ``phones/b``; the tier's name
    in front keeps MNE from taking a word like "badge" for a bad span. Missing samples stay NaN
    and are annotated ``BAD_missing``, and sensors without any sample are listed as bad.
    """
    import mne

    info = mne.create_info(list(recording.columns), recording.rate, "misc")
    info["description"] = json.dumps(
        {"format": FORMAT, "version": 1}
        | {name: getattr(recording, name) for name in ("references", "history", "anatomical")}
        | {"rate": float(recording.rate), "start": float(recording.start)}
    )
    data = recording.positions.reshape(recording.n_samples, -1).T.astype(float, order="C")
    raw = mne.io.RawArray(data, info, verbose="error")
    labels = labels if isinstance(labels, Labels) else Labels(labels or {})
    spans = {**labels.tiers}
    for name, points in labels.points.items():
        spans[name] = tuple(Interval(time, time, label) for time, label in points)
    rows: list[tuple[float, float, str, tuple[str, ...]]] = [
        (start - recording.start, end - start, f"{_prefix(name)}/{label}", ())
        for name, tier in spans.items()
        for start, end, label in tier
        if label
    ]
    n_axes = len(recording.axes)
    for index, missing in enumerate(recording.missing.T):
        channels = recording.columns[index * n_axes : (index + 1) * n_axes]
        if missing.all():
            raw.info["bads"] += channels
            continue
        edges = np.flatnonzero(np.diff(missing, prepend=False, append=False)) / recording.rate
        rows += [(start, end - start, _GAP, channels) for start, end in edges.reshape(-1, 2)]
    if rows:
        onsets, durations, texts, names = zip(*rows, strict=True)
        annotations = mne.Annotations(onsets, durations, texts, ch_names=names)
        raw.set_annotations(annotations, emit_warning=False, verbose="error")
    return raw


def from_mne(raw: Any) -> Recording:
    """Return the channels of a `mne.io.Raw` that are named like ``tongue_tip_x``, taken as mm.

    The clock of a sweep that came from `to_mne` is restored, also after cropping or resampling.
    """
    columns = find_columns(Path("The Raw object"), raw.ch_names)
    if not columns or columns.axes not in (("x", "y", "z"), ("x", "z")):
        raise InputError(
            "Sensors need channels named like tt_x, tt_y and tt_z, or tt_x and tt_z; got "
            f"{name_some(raw.ch_names)}. Rename them with raw.rename_channels."
        )
    facts = _facts(raw)
    data = raw.get_data(picks=columns.indices(columns.axes), verbose="error")
    rate = float(raw.info["sfreq"])
    exact = facts.get("rate", rate)  # FIF keeps a rate to only seven digits.
    return Recording(
        data.T.astype(np.float32, order="C").reshape(-1, len(columns.sensors), len(columns.axes)),
        exact if abs(exact / rate - 1) < 1e-6 else rate,
        tuple(columns.sensors),
        ANATOMICAL if len(columns.axes) == 3 else MIDSAGITTAL,
        start=facts.get("start", 0.0) + float(raw.first_time),
        references=tuple(name for name in facts.get("references", ()) if name in columns.sensors),
        history=(*facts.get("history", ()), "taken from MNE"),
        anatomical=facts.get("anatomical", True),
    )


def labels_from_mne(raw: Any) -> Labels:
    """Return the annotations of a `mne.io.Raw` as tiers, on the clock that `from_mne` gives."""
    shift = _facts(raw).get("start", 0.0)
    found: dict[str, list[Interval]] = {}
    for row in raw.annotations:
        if (text := str(row["description"])) != _GAP:
            name, label = text.split("/", 1) if "/" in text else ("annotations", text)
            start = float(row["onset"]) + shift
            tier = found.setdefault(name.removeprefix("tier "), [])
            tier.append(Interval(start, start + float(row["duration"]), label))
    marks = {name for name, tier in found.items() if all(a == b for a, b, _ in tier)}
    labels = Labels.spanning({name: tuple(found[name]) for name in found if name not in marks})
    points = {name: tuple(Point(a, text) for a, _, text in found[name]) for name in sorted(marks)}
    return Labels(labels.tiers, points, labels.start, labels.end)


def to_epochs(
    recording: Recording,
    tier: Tier,
    labels: Collection[str] | None = None,
    *,
    before: float = 0.15,
    after: float = 0.15,
    anchor: str = "middle",
) -> Any:
    """Return `mne.Epochs` of the movement around labelled tokens, such as phones.

    Parameters
    ----------
    tier, labels
        The tokens, and which labels to take. By default all but silence.
    before, after
        Seconds on either side of the anchor.
    anchor
        "start", "middle" or "end" of each token.

    Returns
    -------
    mne.Epochs
        With an event id for each label, and each token's label, start and end as metadata.
        MNE drops those that touch a gap or an end of the sweep, and lists them in ``drop_log``.
        The channels are ``misc``, so write ``epochs.average(picks="misc")``.
    """
    import mne
    import pandas as pd

    check_choice("anchor", anchor, _ANCHORS)
    wanted = {labels} if isinstance(labels, str) else labels
    tokens = [t for t in tier if (not is_silence(t.label) if wanted is None else t.label in wanted)]
    if not tokens:
        present = name_some(sorted({token.label for token in tier}))
        raise InputError(f"No token has a label that was asked for. The labels are {present}.")
    codes = {label: i for i, label in enumerate(sorted({token.label for token in tokens}), 1)}
    times = np.array([a + _ANCHORS[anchor] * (b - a) for a, b, _ in tokens]) - recording.start
    events = np.zeros((len(tokens), 3), int)
    events[:, 0], events[:, 2] = np.rint(times * recording.rate), [codes[t.label] for t in tokens]
    return mne.Epochs(
        to_mne(recording),
        events,
        codes,
        tmin=-before,
        tmax=after,
        baseline=None,
        picks="all",
        preload=True,
        metadata=pd.DataFrame(tokens),
        event_repeated="drop",
        on_missing="ignore",
        verbose="error",
    )


def write_fif(path: PathLike, recording: Recording, labels: Labels | None = None) -> None:
    """Write what `to_mne` returns."""
    if recording.positions.size * 4 > 1.9e9:
        raise InputError(f"{path} would exceed the 2 GB of a FIF file. Split the recording.")
    with atomic(Path(path)) as temporary:
        to_mne(recording, labels).save(temporary, verbose="error")


def open_fif(path: Path) -> Any:
    """Return a FIF file as `mne.io.Raw`."""
    import mne

    read_bytes(path, 512)
    try:
        return mne.io.read_raw_fif(path, preload=True, verbose="error")
    except Exception as error:  # MNE reports damage through many kinds of error
        raise InputError(
            f"{path} is a truncated or damaged FIF file ({error}). Copy it again from its source."
        ) from None


def read_fif(path: Path) -> Recording:
    """Read a FIF file with channels named as `to_mne` names them."""
    raw = open_fif(path)
    try:
        return from_mne(raw)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _prefix(tier: str) -> str:
    name = tier.replace("/", "_")
    return f"tier {name}" if name.casefold().startswith(("bad", "edge")) else name


def _facts(raw: Any) -> dict[str, Any]:
    try:
        facts = json.loads(raw.info["description"] or "")
    except ValueError:
        return {}
    return facts if isinstance(facts, dict) and facts.get("format") == FORMAT else {}
