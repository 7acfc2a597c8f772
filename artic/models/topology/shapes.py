"""The topologies of Caballero-Morales and Trujillo-Romero (2014), and tables that assign them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike, read_text
from artic.core.skips import name_some
from artic.models.engine.hmms import Topology, left_to_right

TYPES = ("bakis-1", "bakis-2", "ergodic")
MAX_STATES = 11
OTHERS = "*"
_JUMP = 0.1
_ROW = re.compile(  # A note may follow.
    r"(\S+?)[\s,;|]+(bakis[\s_-]?[12]|ergodic)[\s,;|]+(\d{1,4})(?:\.0)?(?:[\s,;|]+[^\d\s,;|].*)?",
    re.IGNORECASE,
)
_HEADER = re.compile(r"phone(me)?s?\W", re.IGNORECASE)


class Shape(NamedTuple):
    """A ``type`` from `TYPES`, and the number of emitting ``states``."""

    type: str
    states: int

    def __str__(self) -> str:
        return f"{self.type} {self.states}"

    def build(self) -> Topology:
        """Return the untrained topology. Each is entered at its first state and left from its last.

        In Bakis-1 a state repeats or moves on, in Bakis-2 it may also skip one state, and in an
        ergodic model it may go to any. All start with a lean towards the next state, without
        which the inner states of an ergodic model would stay identical.

        >>> [Shape(name, 7).build().min_frames for name in TYPES]
        [7, 4, 2]
        """
        check_choice("a topology's type", self.type, TYPES)
        check_range("a topology's states", self.states, 1, MAX_STATES)
        probabilities = left_to_right(self.states).probabilities.copy()
        inner = probabilities[:-1, :-1]
        if self.type == "bakis-2":
            inner += _JUMP * np.eye(self.states, k=2)
        elif self.type == "ergodic":
            inner += _JUMP / self.states
        return Topology(probabilities / probabilities.sum(axis=1, keepdims=True))


ShapesLike = Mapping[str, tuple[str, int]] | PathLike | None


def choose_topologies(phones: Sequence[str], states: int, shapes: ShapesLike) -> list[Topology]:
    """Return each phone's topology: its own, else that of "*", else Bakis-1 with ``states``."""
    given = read_shapes(shapes)
    folded = {phone.casefold(): phone for phone in phones} | {phone: phone for phone in phones}
    named = {folded.get(k) or folded.get(k.casefold(), k): shape for k, shape in given.items()}
    if unknown := sorted(named.keys() - {*phones, OTHERS}):
        raise InputError(
            f"There is a topology for {name_some(unknown)}, which the training data lacks. "
            f"Its phones are: {' '.join(phones)}."
        )
    default = named.get(OTHERS, Shape(TYPES[0], states))
    return [named.get(phone, default).build() for phone in phones]


def read_shapes(shapes: ShapesLike) -> dict[str, Shape]:
    """Read a file with lines like ``aa ergodic 5``, in which the phone ``*`` means all others.

    A mapping from phone to (type, states) passes through.
    """
    if shapes is None or isinstance(shapes, Mapping):
        return {phone: Shape(*shape) for phone, shape in (shapes or {}).items()}
    found: dict[str, Shape] = {}
    lines = [
        line.replace('"', "").strip(" \t\xa0,;|") for line in read_text(Path(shapes)).split("\n")
    ]
    header = next((n for n, line in enumerate(lines, 1) if _HEADER.match(line)), 0)
    for number, line in enumerate(lines, 1):
        is_prose = number <= header or not line or line[0] == "#" or _HEADER.match(line)
        if not (row := _ROW.fullmatch(line)) and is_prose:
            continue
        if not row or not 1 <= int(row[3]) <= MAX_STATES:
            raise InputError(
                f"{shapes}, line {number}: {line[:60]!r} is not a phone, one of "
                f"{', '.join(TYPES)}, and 1 to {MAX_STATES} states. Write it like: aa ergodic 5"
            )
        shape = Shape({"1": TYPES[0], "2": TYPES[1]}.get(row[2][-1], TYPES[2]), int(row[3]))
        if found.setdefault(row[1], shape) != shape:
            raise InputError(f"{shapes} has two topologies for {row[1]}. Keep one.")
    if not found:
        raise InputError(f"{shapes} holds no topologies. Write lines like: aa ergodic 5")
    return found


def format_shapes(shapes: Mapping[str, Shape]) -> str:
    """Return the text that `read_shapes` reads."""
    return "phone type states\n" + "".join(f"{phone} {shape}\n" for phone, shape in shapes.items())
