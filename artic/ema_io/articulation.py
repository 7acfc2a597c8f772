"""Reading an articulation file of any format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from artic.core.corpus import Source
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.recording import Recording
from artic.core.track import Track
from artic.ema_io import carstens, epg, est, hdf5, matrices, microbeam, mview, ndi, ssff
from artic.ema_io.history_files import with_history
from artic.ema_io.identify import identify
from artic.ema_io.number_tables import find_layout
from artic.ema_io.session import Session, find_session
from artic.ema_io.stored import Stored, to_recording, with_session

_TABLE_READERS = {
    "ndi": ndi.read_ndi,
    "carstens-text": carstens.read_text_export,
    "microbeam": microbeam.read_microbeam,
    "mocha-text": est.read_mocha_text,
}
_TRACK_READERS = {
    "amplitudes": carstens.read_amplitudes,
    "epg": epg.read_epg,
    **dict.fromkeys(("est", "est-track"), est.read_track),
    **dict.fromkeys(("ssff", "ssff-track"), ssff.read_track),
}
_OTHER_THINGS = {
    "audio": "sound, not sensor positions. Name the sweep that goes with it",
    "amplitudes": "amplitudes, not positions. Use the sweep's .pos file, or artic.read_track",
    "epg": "an electropalatogram, not sensor positions. Read it with artic.read_track",
    "model": "a trained model, not a recording. Name a sweep instead",
    "hdf5": "HDF5 that artic did not write. Save the positions as .npy or CSV",
}


def read_recording(path: PathLike, *, session: Session | None = None) -> Recording:
    """Read one sweep of an articulograph.

    The content decides the format: Carstens AG500 or AG501 and their text exports, EST, NDI Wave,
    MVIEW, X-ray microbeam, SSFF, artic's HDF5, CSV and FIF, or a plain matrix or table.

    Parameters
    ----------
    path
        The file.
    session
        Sensor names and whatever else the file does not say. By default, the nearest
        ``session.toml``.

    Returns
    -------
    Recording
        In mm, on the axes front, left and up, with NaN for missing samples.
    """
    path = Path(path)
    kind = identify(path)
    session = (session or find_session(path.parent)).about(path)
    if kind == "artic":
        return with_session(path, hdf5.read_hdf5(path), session)
    if kind == "fif":
        from artic.ema_io.mne_bridge import read_fif

        return with_session(path, read_fif(path), session)
    stored = _read_stored(path, kind, session)
    axes_given = bool(session.axes) and not stored.is_ours
    return with_history(path, to_recording(path, stored, session), axes_given=axes_given)


def read_beside(source: Source[Recording], path: Path, session: Session) -> Recording:
    """Read a bite plate or a trace with the sensor names that a corpus gives to another sweep."""
    if source.path.suffix.casefold() == path.suffix.casefold():
        return source.reader(path)
    return read_recording(path, session=session)


def read_sensor_files(paths: Sequence[Path], *, session: Session | None = None) -> Recording:
    """Read SSFF files that each hold one sensor of a sweep, as EMU keeps them."""
    parts = [read_recording(path, session=session) for path in paths]
    first = parts[0]
    for path, part in zip(paths, parts, strict=True):
        if len({(p.rate, p.start, p.n_samples, p.axes, p.anatomical) for p in (first, part)}) > 1:
            raise InputError(
                f"{path} and {paths[0]} differ in rate, length or axes, so they are not one "
                "sweep. Move one of them away."
            )
    arrays = {
        name: None if any(array is None for array in found) else np.concatenate(found, axis=1)
        for name in ("positions", "orientations", "fit_error")
        for found in [[getattr(part, name) for part in parts]]
    }
    return replace(
        first,
        sensors=sum((part.sensors for part in parts), ()),
        references=sum((part.references for part in parts), ()),
        **arrays,  # type: ignore[arg-type]
    )


def read_track(path: PathLike) -> Track:
    """Read a signal as it is stored: any EST or SSFF track, Carstens amplitudes, or MOCHA's EPG.

    Returns
    -------
    Track
        Values are (time, channel) for EST and SSFF, (time, sensor, transmitter) for amplitudes,
        and (time, row, column) for EPG.
    """
    path = Path(path)
    if not (reader := _TRACK_READERS.get(identify(path))):
        raise InputError(f"{path} is no EST, SSFF, .amp or .epg file. Try `artic info` on it.")
    return reader(path)


def check_header(path: Path, session: Session) -> None:
    """Raise `InputError` if a sweep's header or size shows damage. No samples are read."""
    if (kind := identify(path, quick=True)) == "carstens":
        carstens.count_samples(path, carstens.read_header(path, session.about(path).channels))
    elif kind == "unknown" or kind in _OTHER_THINGS:
        _read_stored(path, identify(path), session)


def _read_stored(path: Path, kind: str, session: Session) -> Stored:
    if kind == "carstens":
        return carstens.read_positions(path, session.channels)
    if kind in ("est", "est-track"):
        return est.read_est(path)
    if kind in ("ssff", "ssff-track"):
        return ssff.read_ssff(path)
    if kind == "mview":
        return mview.read_mview(path)
    if kind in ("npy", "matlab"):
        return (matrices.read_npy if kind == "npy" else matrices.read_mat)(path, session)
    if kind in _OTHER_THINGS:
        raise InputError(f"{path} holds {_OTHER_THINGS[kind]}.")
    if kind == "unknown" or not (layout := find_layout(path)):
        raise InputError(
            f"{path} is truncated or is not in a format that artic knows. It reads articulation "
            "from Carstens, EST, NDI Wave, MVIEW, microbeam, SSFF, HDF5, .npy and CSV files."
        )
    # A description of the columns outranks what their number suggests.
    if kind in _TABLE_READERS and (layout.header or not session.matrix):
        return _TABLE_READERS[kind](path, layout)
    return matrices.read_table(path, layout, session)
