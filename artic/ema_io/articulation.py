"""Reading an articulation file of any format."""

from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import PathLike, read_bytes
from artic.core.recording import Recording
from artic.ema_io import carstens, est
from artic.ema_io.session import Session, find_session
from artic.ema_io.stored import to_recording

SUFFIXES = (".pos", ".ema", ".est")


def read_recording(path: PathLike, *, session: Session | None = None) -> Recording:
    """Read one sweep: a Carstens AG500 or AG501 ``.pos`` file, or an EST track.

    The content decides the format. Only files without a header go by their extension.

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
    head = read_bytes(path, 256)
    if head.startswith(carstens.AG501_MAGIC):
        stored = carstens.read_ag501(path)
    elif head.startswith(est.MAGIC):
        stored = est.read_est(path)
    elif path.suffix.casefold() == ".pos":
        stored = carstens.read_ag500(path)
    elif path.suffix.casefold() == ".ema":
        stored = est.read_mocha_text(path)
    else:
        raise InputError(
            f"{path} is not in a format that artic knows. "
            "It reads articulation from Carstens .pos files and EST tracks (.ema)."
        )
    return to_recording(path, stored, session or find_session(path.parent))
