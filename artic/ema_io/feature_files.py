"""Features that other tools computed: ``.npy``, HTK files, and Kaldi archives."""

from functools import partial
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError, check_range
from artic.core.files import PathLike, read_bytes
from artic.core.frames import STEP, Frames
from artic.ema_io.htk import read_htk
from artic.ema_io.kaldi_folder import kaldi_key
from artic.ema_io.kaldi_matrices import Place, index_archive, is_archive, read_matrix
from artic.ema_io.matrices import NPY_MAGIC, map_npy

SUFFIXES = (".npy", ".htk", ".mfc", ".mfcc", ".fea", ".plp", ".fbk")


def read_features(path: PathLike, *, step: float | None = None) -> Frames:
    """Read one utterance's (time, dim) features from a ``.npy`` or HTK file.

    Parameters
    ----------
    step
        Seconds between frames. An HTK file states it; for ``.npy`` the default is 0.01.
    """
    path = Path(path)
    if read_bytes(path, 512).startswith(NPY_MAGIC):
        return _checked(path, map_npy(path), step)
    if is_archive(path) or path.suffix.casefold() == ".scp":
        raise InputError(f"{path} holds many utterances. Read it with read_feature_archive.")
    frames = read_htk(path)
    if step and abs(step / frames.step - 1) > 1e-3:
        raise InputError(f"{path} has a frame every {frames.step:g} s, not {step:g}. Drop step.")
    return _checked(path, frames.values, frames.step)


def read_feature_archive(path: PathLike, *, step: float | None = None) -> dict[str, Frames]:
    """Read every matrix of a Kaldi ``.ark`` or ``.scp`` file. The default step is 0.01 s."""
    places = index_archive(Path(path))
    return {key: _read_place(place.path, key, place, step) for key, place in places.items()}


def find_features(
    source: PathLike, corpus: Corpus, *, step: float | None = None
) -> dict[str, Source[Frames]]:
    """Return, by id, the features of those utterances that have some. Nothing is read yet.

    Parameters
    ----------
    source
        A folder with ``<id>.npy`` or ``<id>.htk``, a Kaldi data folder, or an ``.ark`` or
        ``.scp`` file. A key or file name is the id, the key that ``artic convert --to kaldi``
        gives, the id with ``_`` or ``-`` for ``/``, or the id's last part if that is unique.
    """
    source = Path(source)
    source = source / "feats.scp" if (source / "feats.scp").is_file() else source
    found: dict[str, Source[Frames]] = {}
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.suffix.casefold() in SUFFIXES:
                name = path.relative_to(source).with_suffix("").as_posix()
                found.setdefault(name, Source(path, partial(read_features, step=step)))
    else:
        for key, place in index_archive(source).items():
            found[key] = Source(place.path, partial(_read_place, key=key, place=place, step=step))
    owners: dict[str, set[str]] = {}
    for utterance in corpus:
        for name in _names(utterance):
            owners.setdefault(name, set()).add(utterance.id)
    matched = {
        utterance.id: found[name]
        for utterance in corpus
        for name in reversed(_names(utterance))
        if name in found and (name == utterance.id or len(owners[name]) == 1)
    }
    if not matched:
        raise InputError(
            f"{source} has features for no utterance of {corpus.root}. Name each file or key by "
            f"the utterance's id, like {corpus.utterances[0].id}."
        )
    return matched


def _names(utterance: Utterance) -> list[str]:
    joined = [utterance.id.replace("/", mark) for mark in "_-"]
    return [utterance.id, kaldi_key(utterance), *joined, utterance.id.rpartition("/")[2]]


def _read_place(path: Path, key: str, place: Place, step: float | None) -> Frames:
    return _checked(f"{key} in {path}", read_matrix(place), step)


def _checked(name: object, values: Array, step: float | None) -> Frames:
    check_range("step", step := STEP if step is None else step, 1e-5, 10)
    if values.ndim != 2 or not values.size:
        raise InputError(f"{name} has the shape {values.shape}. Features are (time, dim).")
    with np.errstate(all="ignore"):
        values = np.array(values, np.float32, order="C")
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds NaN or infinite features. Compute them again.")
    return Frames(values, step)
