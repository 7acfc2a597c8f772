"""One call for every picture."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from artic import viz
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike, read_bytes
from artic.ema_io.hdf5 import MAGIC, format_of
from artic.viz.signature import check_replaceable

KINDS = (
    "3d", "player", "sheet", "traces", "spectrogram", "midsagittal", "repetitions", "ellipses",
    "speakers", "network", "codebook", "training", "confusions", "decoded",
)  # fmt: skip
_DEFAULT_KINDS = {
    ".png": "3d",
    ".jpg": "3d",
    ".jpeg": "3d",
    ".tif": "3d",
    ".tiff": "3d",
    ".gif": "3d",
    ".mp4": "3d",
    ".html": "player",
    ".htm": "player",
    ".pdf": "sheet",
    ".svg": "sheet",
}
_ONLY_FOR = {".gif": "3d", ".mp4": "3d", ".html": "player", ".htm": "player"}
_FUNCTIONS = {"3d": "plot_scene", "player": "write_player"}


def plot(
    source: Any,
    out: PathLike | None = None,
    *,
    kind: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Draw a picture to a file, or in a window.

    Parameters
    ----------
    source
        A sweep's file, a corpus, a `Recording`, an `Utterance`, or whatever else the kind takes.
    out
        A ``.png``, ``.jpg``, ``.tif``, ``.pdf``, ``.svg``, ``.gif``, ``.mp4`` or ``.html`` file.
        Without it, a window opens.
    kind
        One of `KINDS`. By default "network" for a model and "confusions" for a score; else
        "player" for ``.html``, "sheet" for ``.pdf`` and ``.svg``, and "3d" for the rest.
    overwrite
        Replace a file that artic did not draw.
    **options
        Those of `plot_scene` for "3d", of `write_player` for "player", and of ``plot_<kind>`` for
        the others. None stands for the default.

    Raises
    ------
    NoGraphicsError
        If the picture needs a graphics driver or a display that this machine lacks.
    """
    path = None if out is None else Path(out)
    kind = _choose_kind(kind or ("decoded" if options.get("decoded") else _own_kind(source)), path)
    if path and not overwrite:
        check_replaceable(path)
    draw = getattr(viz, _FUNCTIONS.get(kind, f"plot_{kind}"))
    options = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(options.keys() - (known := _keywords(draw))):
        raise InputError(
            f"A picture of kind {kind} has no option {', '.join(unknown)}. It takes "
            f"{', '.join(sorted(known - {'ax', 'axes'})) or 'none'}."
        )
    if kind in _FUNCTIONS:
        draw(source, path, **options)
    else:
        from artic.viz.figures import deliver

        deliver(lambda: draw(source, **options), path)


def _own_kind(source: object) -> str | None:
    """Return the kind of picture that a model or a score gets by default."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_hdf5 = path.is_file() and read_bytes(path, 512).startswith(MAGIC)
        return "network" if is_hdf5 and format_of(path) == "artic-model" else None
    # By name, so that drawing a sweep does not load the recognisers.
    return {"AcousticModel": "network", "Score": "confusions"}.get(type(source).__name__)


def _choose_kind(kind: str | None, path: Path | None) -> str:
    suffix = path.suffix.casefold() if path else ".png"
    check_choice(f"The extension of {path}", suffix, _DEFAULT_KINDS)
    kind = kind.casefold() if kind else _DEFAULT_KINDS[suffix]
    check_choice("kind", kind, KINDS)
    if kind == "player" and _ONLY_FOR.get(suffix) != kind:
        raise InputError("The player is a web page. Write it with --out FILE.html.")
    if _ONLY_FOR.get(suffix, kind) != kind or (kind, suffix) == ("3d", ".svg"):
        raise InputError(f"A picture of kind {kind} cannot be a {suffix} file. Use .png or .pdf.")
    return kind


def _keywords(function: Callable[..., Any]) -> set[str]:
    names: set[str] = set()
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            names.update(get_args(parameter.annotation)[0].__annotations__)
        elif parameter.kind is parameter.KEYWORD_ONLY:
            names.add(parameter.name)
    return names
