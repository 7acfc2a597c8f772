"""The errors that artic raises on purpose."""

from collections.abc import Collection


class ArticError(Exception):
    """A job cannot be done. The message gives the cause and the remedy."""


class InputError(ArticError, ValueError):
    """A file or an argument is not what the job needs."""


def check_choice(name: str, value: object, legal: Collection[object]) -> None:
    """Raise `InputError` unless ``value`` is one of the legal values."""
    if value not in legal:
        raise InputError(f"{name} must be one of {', '.join(map(str, legal))}; got {value!r}.")


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Raise `InputError` unless ``low <= value <= high``."""
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:g} and {high:g}; got {value:g}.")
