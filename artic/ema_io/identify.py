"""Telling what a file holds from its first bytes."""

import re
from pathlib import Path

from artic.core.files import read_bytes
from artic.ema_io import carstens, est, hdf5, matlab, matrices, microbeam, mview, ndi, ssff
from artic.ema_io.number_tables import Layout, find_layout

RECORDINGS = frozenset(
    {"artic", "carstens", "carstens-text", "est", "mocha-text", "ssff", "mview", "ndi"}
    | {"microbeam", "named-table", "fif"}
)
"""The formats that hold a sweep, and say enough about it to be recognised."""
PLAIN = frozenset({"table", "npy", "matlab"})
"""The formats that hold a sweep only where ``session.toml`` says so."""

_AUDIO = (b"RIFF", b"RIFX", b"RF64", b"NIST_1A", b"fLaC")
_FIF_MAGIC = b"\0\0\0d\0\0\0\x1f"
_BY_SUFFIX = {".pos": "carstens", ".amp": "amplitudes", ".epg": "epg", ".mat": "matlab"}


def identify(path: Path, *, quick: bool = False) -> str:
    """Return a file's format, or "unknown". Only files without a header go by their extension.

    Besides `RECORDINGS` and `PLAIN`, it may be "audio", "model", "hdf5", "amplitudes", "epg",
    "est-track", "ssff-track" or "results" (a table about many utterances). With ``quick``, only
    the first rows of a table are looked at.
    """
    head = read_bytes(path, 512)
    if head.startswith(carstens.AG501_MAGIC):
        return "amplitudes" if carstens.holds_amplitudes(path) else "carstens"
    if head.removeprefix(b"\xef\xbb\xbf").startswith(est.MAGIC):
        return "est" if est.holds_positions(path) else "est-track"
    if head.startswith(ssff.MAGIC):
        return "ssff-track" if ssff.holds(path) == "other" else "ssff"
    if head.startswith(hdf5.MAGIC):
        return {hdf5.FORMAT: "artic", "artic-model": "model"}.get(
            hdf5.format_of(path) or "", "hdf5"
        )
    if head.startswith(matlab.MAGIC):
        return "mview" if mview.parts_of(path) else "matlab"
    for name, magics in {"audio": _AUDIO, "npy": matrices.NPY_MAGIC, "fif": _FIF_MAGIC}.items():
        if head.startswith(magics):  # type: ignore[arg-type]
            return name
    # UTF-16 has zero bytes too, but none of these others.
    is_binary = re.search(rb"[\x01-\x08\x0e-\x19]", head) or not head.strip(b"\0")
    if not is_binary and (layout := find_layout(path, n_bytes=2**13 if quick else 2**16)):
        return identify_table(path, layout)
    if by_suffix := _BY_SUFFIX.get(path.suffix.casefold()):
        return by_suffix
    return "carstens" if is_binary and carstens.is_headerless_sweep(path) else "unknown"


def identify_table(path: Path, layout: Layout) -> str:
    """Return the format of a text table."""
    if ndi.is_ndi(layout):
        return "ndi"
    if "id" in map(str.casefold, layout.header):
        return "results"
    if carstens.is_text_export(layout):
        return "carstens-text"
    if microbeam.is_microbeam(path, layout):
        return "microbeam"
    if est.is_mocha_text(layout):
        return "mocha-text"
    return "named-table" if matrices.names_sensors(path, layout) else "table"
