"""The JSpeech Grammar Format (W3C Note, 2000), without imports and recursion."""

import re
from collections.abc import Container
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from math import inf
from typing import NoReturn

from artic.core.errors import InputError
from artic.language.words import split_words


@dataclass(frozen=True)
class Series:
    """Parts that follow each other."""

    parts: tuple["Expansion", ...]


@dataclass(frozen=True)
class Choice:
    """Alternatives, each with its weight."""

    options: tuple[tuple[float, "Expansion"], ...]


@dataclass(frozen=True)
class Repeat:
    """A part that comes once or more."""

    part: "Expansion"


@dataclass(frozen=True)
class Reference:
    """The use of another rule."""

    name: str


Expansion = str | Series | Choice | Repeat | Reference

_NOTHING = Series(())
_SPECIAL: dict[str, Expansion] = {"NULL": _NOTHING, "VOID": Choice(())}
_DEEPEST = 100
_TOKEN = re.compile(
    r"""(?P<ignored> \s+ | //.* | \#.* | /\*(?s:.*?)\*/ | \{(?:\\.|[^\\}])*\} )
    | <[^<>\s]+> | /[^/*\n][^/\n]*/ | "(?:\\.|[^\\"\n])*"
    | [;=|*+()\[\]] | [^\s;=|*+()\[\]<>{}/"]+""",
    re.VERBOSE,
)


def parse_jsgf(
    name: str, text: str, known: Container[str] = ()
) -> tuple[dict[str, Expansion], Expansion]:
    """Return a grammar's rules, each after those that it uses, and the choice of public ones."""
    parser = _Parser(name, text, known)
    while parser.ahead:
        parser.statement()
    rules, uses = parser.rules | _SPECIAL, parser.uses
    for rule, used in uses.items():
        if missing := sorted(used - rules.keys()):
            raise InputError(
                f"{name}: <{rule}> uses <{missing[0]}>, which is not defined. Define it, or check "
                "the spelling and letter case."
            )
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = " uses ".join(f"<{rule}>" for rule in reversed(error.args[1]))
        raise InputError(
            f"{name} is recursive: {cycle}. Write a repetition with + or * instead."
        ) from None
    if not parser.public:
        raise InputError(f"{name} has no public rule. Write 'public' before the sentence's rule.")
    return {rule: rules[rule] for rule in order}, Choice(
        tuple((1.0, Reference(rule)) for rule in parser.public)
    )


class _Parser:
    def __init__(self, name: str, text: str, known: Container[str]) -> None:
        self._name, self._text, self._known = name, text, known
        self._start = self._stop = 0
        self._used: set[str] = set()
        self.rules: dict[str, Expansion] = {}
        self.uses: dict[str, set[str]] = {}
        self.public: list[str] = []
        self.ahead = ""
        self._take()

    def statement(self) -> None:
        if self.ahead.lower() == "import":
            self._fail("a rule (imports are not followed: copy the rules into this file)")
        if self.ahead.lower() == "grammar":
            self._take()
            self._take()
        else:
            if is_public := self.ahead.lower() == "public":
                self._take()
            if not self.ahead.startswith("<") or self.ahead[1:-1] in self.rules:
                self._fail("the name of a new rule, like <word>")
            rule = self._take()[1:-1]
            self._expect("=")
            self._used = self.uses[rule] = set()
            self.rules[rule] = self._choice(0)
            self.public += [rule] * is_public
        self._expect(";")

    def _choice(self, depth: int) -> Expansion:
        if depth > _DEEPEST:
            self._fail(f"brackets at most {_DEEPEST} deep")
        is_weighted = self.ahead.startswith("/")
        options = [(self._weight() if is_weighted else 1.0, self._series(depth))]
        while self.ahead == "|":
            self._take()
            options.append((self._weight() if is_weighted else 1.0, self._series(depth)))
        return Choice(tuple(options))

    def _weight(self) -> float:
        try:
            weight = float(self.ahead.strip("/f ").replace(",", "."))
        except ValueError:
            weight = -1.0
        if not (self.ahead.startswith("/") and 0 <= weight < inf):
            self._fail("a weight like /2/ before every alternative, or before none")
        self._take()
        return weight

    def _series(self, depth: int) -> Expansion:
        parts = [self._item(depth)]
        while self.ahead not in ("", ";", "=", "|", ")", "]"):
            parts.append(self._item(depth))
        return Series(tuple(parts))

    def _item(self, depth: int) -> Expansion:
        if not self.ahead or self.ahead[0] in ";=|*+)]/":
            self._fail("a word, a rule or a bracket")
        part: Expansion
        if (token := self._take()) in "([":
            part = self._choice(depth + 1)
            self._expect(")" if token == "(" else "]")
            part = part if token == "(" else _optional(part)
        elif token[0] == "<":
            part = Reference(token[1:-1].rpartition(".")[2])
            self._used.add(part.name)
        else:
            part = Series(tuple(split_words(token, self._known)))
        if self.ahead in ("*", "+"):
            part = Repeat(part) if self._take() == "+" else _optional(Repeat(part))
        return part

    def _take(self) -> str:
        """Return the token ahead, and find the next."""
        token, self.ahead = self.ahead, ""
        while not self.ahead and self._stop < len(self._text):
            self._start = self._stop
            if not (match := _TOKEN.match(self._text, self._start)):
                self.ahead = self._text[self._start]
                self._fail(
                    "the end of the name, tag, weight, quotation or comment that starts here"
                )
            self._stop, self.ahead = match.end(), "" if match["ignored"] else match[0]
        return token

    def _expect(self, token: str) -> None:
        if self.ahead != token:
            self._fail(repr(token))
        self._take()

    def _fail(self, expected: str) -> NoReturn:
        line = self._text.count("\n", 0, self._start) + 1
        found = repr(self.ahead[:40]) if self.ahead else "the end of the file"
        raise InputError(f"{self._name}, line {line}: expected {expected}; found {found}.")


def _optional(part: Expansion) -> Expansion:
    return Choice(((1.0, part), (1.0, _NOTHING)))
