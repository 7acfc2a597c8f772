"""Rules that rewrite pronunciations, and the text in which they are kept."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from artic.core.errors import InputError
from artic.core.files import PathLike, read_text
from artic.core.skips import name_some
from artic.language.lexicon import Pronunciation, format_weight

PUBLISHED = Path(__file__).with_name("dysarthria.rules")
EDGE = "#"

Pattern = tuple[tuple[str, ...], ...]
"""For each place in turn, the phones that may stand there."""

_NOTHING = ("0", "\N{EMPTY SET}", "\N{LATIN CAPITAL LETTER O WITH STROKE}")
_CLASS = re.compile(r"([^\s:=]+)\s*=(?!>)(.+)")
_PRESET = re.compile(r"preset\s+([^\s:]+)\s*:(.*)", re.IGNORECASE)
_RULE = re.compile(
    r"(?P<name>[^\s:(]+)\s*(\((?P<weight>\d*[.,]?\d+)\))?\s*:(?P<old>[^>→]*?)(->|=>|>|→)"
    r"(?P<new>[^/]*)(/(?P<before>[^_]*)_+(?P<after>[^_]*))?"
)
_PLACE = re.compile(r"\{[^{}]*\}|[^\s{}#]+|\S")


class Edit(NamedTuple):
    """The phones from ``start`` up to ``stop`` become ``new``, by a ``rule`` with a ``weight``."""

    start: int
    stop: int
    new: Pronunciation
    rule: str
    weight: float


@dataclass(frozen=True)
class Rule:
    """``old`` may become ``new`` between ``before`` and ``after``, at a factor of ``weight``."""

    name: str
    old: Pattern
    new: Pattern
    before: Pattern = ()
    after: Pattern = ()
    weight: float | None = None

    def edits(self, phones: Pronunciation, default_weight: float = 1.0) -> Iterator[Edit]:
        """Yield the change at each place where the rule fits."""
        padded, pattern = (EDGE, *phones, EDGE), self.before + self.old + self.after
        for first in range(len(padded) - len(pattern) + 1):
            start = first + len(self.before) - 1
            stop = start + len(self.old)
            fits = all(map(tuple.__contains__, pattern, padded[first:]))
            if fits and start >= 0 and stop <= len(phones):
                new = tuple(
                    options[self.old[i].index(phones[start + i]) if options[1:] else 0]
                    for i, options in enumerate(self.new)
                )
                yield Edit(start, stop, new, self.name, self.weight or default_weight)

    def __str__(self) -> str:
        old, new, before, after = (
            " ".join(f"{{{' '.join(each)}}}" if each[1:] else each[0] for each in pattern)
            for pattern in (self.old, self.new, self.before, self.after)
        )
        weight = f" ({format_weight(self.weight)})" if self.weight else ""
        context = f" / {f'{before} _ {after}'.strip()}" if before or after else ""
        return f"{self.name}{weight}: {old or 0} > {new or 0}{context}"


@dataclass(frozen=True)
class Rules:
    """Rules, named choices of them, and the ``name`` that messages use."""

    rules: tuple[Rule, ...] = field(repr=False)
    presets: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    name: str = "the rules"

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each rule, once."""
        return tuple(dict.fromkeys(rule.name for rule in self.rules))

    def select(self, names: Iterable[str]) -> "Rules":
        """Return the rules that are named, or that belong to a preset that is named."""
        known: dict[str, tuple[str, ...]] = {n.casefold(): (n,) for n in self.names}
        known |= {preset.casefold(): members for preset, members in self.presets.items()}
        names = list(names)
        if unknown := [name for name in names if name.casefold() not in known]:
            raise InputError(
                f"There is no preset or rule {name_some(unknown)} in {self.name}. "
                f"Choose from {name_some([*self.presets, *self.names], 40)}."
            )
        wanted = {member for name in names for member in known[name.casefold()]}
        return Rules(tuple(rule for rule in self.rules if rule.name in wanted), {}, self.name)

    def __str__(self) -> str:
        presets = (f"preset {name}: {', '.join(rules)}" for name, rules in self.presets.items())
        return "".join(f"{line}\n" for line in (*self.rules, *presets))


RulesLike = Rules | PathLike | None


def read_rules(rules: RulesLike = None) -> Rules:
    """Read a file of rules. By default those of Mengistu and Rudzicz (2011). `Rules` pass through.

    Examples
    --------
    >>> print(read_rules().select(["h-deletion"]), end="")
    h-deletion: hh > 0 / # _
    """
    if isinstance(rules, Rules):
        return rules
    path = PUBLISHED if rules is None else Path(rules)
    return parse_rules(read_text(path, limit=2**20), str(rules or "the published rules"))


def parse_rules(text: str, name: str = "the rules") -> Rules:
    """Return the rules in a text, which is laid out like the file `PUBLISHED`."""
    classes: dict[str, tuple[str, ...]] = {}
    rules, presets = [], {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if not line or line[0] == "#":
                continue
            if found := _PRESET.fullmatch(line):
                presets[found[1]] = tuple(found[2].replace(",", " ").split())
            elif found := _CLASS.fullmatch(line):
                classes[found[1]] = tuple(dict.fromkeys(_members(found[2], classes)))
            elif found := _RULE.fullmatch(line):
                rules.append(_rule(found, classes))
            else:
                raise InputError("it is no rule, class or preset")
        except InputError as error:
            raise InputError(
                f"{name}, line {number} ({line[:60]!r}): {error}. A rule looks like "
                "'final-deletion: {t d} > 0 / _ #'; start any other line with #."
            ) from None
    if not rules:
        raise InputError(f"{name} holds no rules. `artic print-rules` shows some to start from.")
    bare = Rules(tuple(rules), {}, name)
    return Rules(bare.rules, {key: bare.select(each).names for key, each in presets.items()}, name)


def _members(text: str, classes: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    names = text.strip("{} ").replace(",", " ").split()
    if not names:
        raise InputError("a set is empty, or a brace has no partner")
    return tuple(phone for name in names for phone in classes.get(name, (name,)))


def _rule(found: re.Match[str], classes: Mapping[str, tuple[str, ...]]) -> Rule:
    old, new, before, after = (
        tuple(_members(x, classes) for x in _PLACE.findall(found[part] or "") if x not in _NOTHING)
        for part in ("old", "new", "before", "after")
    )
    if not old and not (new and (before or after)):
        raise InputError("an insertion needs a phone and a context")
    if any(EDGE in each for each in (*old, *new, *before[1:], *after[:-1])):
        raise InputError("# is the edge of the word, so it must begin or end a context")
    for place, options in enumerate(new):
        if options[1:] and (place >= len(old) or len(options) != len(old[place])):
            raise InputError("a set after > needs one of the same size in its place before >")
    weight = float(found["weight"].replace(",", ".")) if found["weight"] else None
    if weight is not None and not 0 < weight <= 1:
        raise InputError("a weight must be above 0 and at most 1")
    return Rule(found["name"], old, new, before, after, weight)
