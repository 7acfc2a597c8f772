"""The account of everything that a job left out."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

_EXAMPLES = 3


@dataclass(frozen=True)
class Skip:
    """Something that was left out.

    Attributes
    ----------
    reason
        What kind of thing, and why, such as "segments shorter than their phone's model".
    detail
        Which one: the file, sensor or phone, with the remedy if there is one.
    count
        How many things this entry stands for.
    """

    reason: str
    detail: str
    count: int = 1


def count_skips(skips: Iterable[Skip]) -> dict[str, int]:
    """Return the total for each reason."""
    totals: dict[str, int] = {}
    for skip in skips:
        totals[skip.reason] = totals.get(skip.reason, 0) + skip.count
    return totals


def describe_skips(skips: Iterable[Skip]) -> str:
    """Return each reason with its total and its first few cases.

    >>> print(describe_skips([Skip("sensors without data", "ch8")]))
    Skipped sensors without data: 1
      ch8
    """
    skips = list(skips)
    lines = []
    for reason, total in count_skips(skips).items():
        details = [skip.detail for skip in skips if skip.reason == reason]
        lines += [f"Skipped {reason}: {total}", *(f"  {text}" for text in details[:_EXAMPLES])]
        if len(details) > _EXAMPLES:
            lines.append(f"  and {len(details) - _EXAMPLES} more")
    return "\n".join(lines)


def report_skips(skips: Iterable[Skip]) -> None:
    """Tell the user what was left out, through the ``artic`` logger."""
    if text := describe_skips(skips):
        logging.getLogger("artic").warning(text)


def name_some(names: Iterable[str], limit: int = 12) -> str:
    """List names for a message, shortening a long list."""
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
