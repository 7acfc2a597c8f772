"""The mark by which artic knows its own pictures, which are the only ones that it replaces."""

import mmap
from pathlib import Path
from typing import Any

from artic.core.errors import InputError

SIGNATURE = "Drawn by artic"


def check_replaceable(path: Path) -> None:
    """Raise `InputError` if the path holds anything but an earlier picture."""
    if not path.is_file() or not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if all(data.find(SIGNATURE.encode(encoding)) < 0 for encoding in ("ascii", "utf_16_be")):
            raise InputError(
                f"{path} exists, and artic did not draw it. Choose another name, or replace it "
                "with --overwrite."
            )


def signed_for_pillow() -> dict[str, Any]:
    """Return the options of ``Image.save`` that sign PNG, JPEG, GIF, TIFF and PDF files."""
    from PIL.PngImagePlugin import PngInfo

    chunks = PngInfo()
    chunks.add_text("Software", SIGNATURE)
    return {"pnginfo": chunks} | dict.fromkeys(("comment", "software", "creator"), SIGNATURE)
