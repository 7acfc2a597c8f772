"""What a model file holds."""

from typing import Any

from artic.core.files import PathLike
from artic.models.storage import read_any_model


def summarise_model(path: PathLike) -> dict[str, Any]:
    """Return the facts about a model file, as JSON can hold them."""
    return read_any_model(path).describe()
