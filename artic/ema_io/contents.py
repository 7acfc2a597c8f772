"""What kind of thing any file holds."""

import re
from pathlib import Path

from artic.core.files import read_bytes, read_first_lines
from artic.ema_io import htk, kaldi_matrices, label_rows, labels, matlab, matrices, textgrid
from artic.ema_io.identify import RECORDINGS, identify
from artic.ema_io.number_tables import find_layout
from artic.ema_io.session import find_session

_SAME = {
    **dict.fromkeys(RECORDINGS, "recording"),
    **dict.fromkeys(("amplitudes", "epg", "est-track", "ssff-track"), "track"),
    "audio": "audio",
    "model": "model",
}


def content_of(path: Path) -> str:
    """Return which reader a file is for.

    One of "recording", "audio", "labels", "master labels", "transcript", "track", "outline",
    "features", "feature archive", "model" and "session". A file that is none of these counts as
    a recording, whose reader says what is wrong with it.
    """
    suffix = path.suffix.casefold()
    if suffix == ".toml":
        return "session"
    if (kind := identify(path)) in _SAME:
        return _SAME[kind]
    if kind == "matlab":
        return (
            "outline"
            if list(matlab.read_variables(path)) in (["pal"], ["pal", "pha"])
            else "recording"
        )
    if kind == "npy":
        session = find_session(path.parent).about(path)
        return "recording" if session.matrix or matrices.map_npy(path).ndim != 2 else "features"
    if htk.is_htk(path) or suffix in (".htk", ".mfc"):
        return "features"
    if suffix in (".ark", ".scp") or kaldi_matrices.is_archive(path):
        return "feature archive"
    lines = [line.strip() for line in (read_first_lines(path, 2**13) or ("", []))[1]]
    if label_rows.MLF_MAGIC in lines[:5]:
        return "master labels"
    is_grid = textgrid.is_textgrid("\n".join(lines)) or read_bytes(path, 32).startswith(
        textgrid.BINARY_MAGIC
    )
    if (
        is_grid
        or suffix in labels.SUFFIXES
        or label_rows.is_esps(lines)
        or label_rows.find_header(lines)
    ):
        return "labels"
    if suffix == ".txt" and lines and (kind == "unknown" or re.match(r"0 \d+ \D+ \D", lines[0])):
        return "transcript"
    if kind == "table" and (layout := find_layout(path)):
        if any(
            re.search(r"[^\W\d_eE]", cell) and cell.casefold() != "nan"
            for row in layout.rows
            for cell in row
        ):
            return "labels" if layout.n_columns < 7 else "recording"
        if layout.n_columns == 2 or "up" in map(str.casefold, layout.header):
            return "outline"
    return "recording"
