"""Language models in the ARPA text format."""

import re
from math import inf, log
from pathlib import Path

import numpy as np

from artic.core.errors import InputError
from artic.core.files import PathLike, read_text, write_text
from artic.core.skips import Skip
from artic.language.bigram import Bigram
from artic.language.words import normalise

MAX_BYTES = 256 * 2**20
_START, _END = "<s>", "</s>"
_MARKS = {"!enter": _START, "!exit": _END, "!sent_start": _START, "!sent_end": _END}
_NEVER = -99.0
_LN10 = log(10)
_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)", re.IGNORECASE)
_SECTION = re.compile(r"\\(\d+)-grams:", re.IGNORECASE)

_Entries = dict[tuple[str, ...], tuple[float, float]]


def read_arpa(path: Bigram | PathLike) -> Bigram:
    """Read the unigrams and bigrams of an ARPA file. A `Bigram` passes through.

    Longer n-grams are counted in its ``skipped``. Words are put in lower case; of two spellings
    that then agree, the likelier is kept.
    """
    if isinstance(path, Bigram):
        return path
    entries, n_longer = _read_entries(Path(path))
    words = tuple(sorted({key[0] for key in entries if len(key) == 1} - {_START, _END}))
    if not words:
        raise InputError(f"{path} lists no words. Make a language model with `artic train-lm`.")
    index = {word: number for number, word in enumerate(words)}
    as_previous, as_following = index | {_START: len(words)}, index | {_END: len(words)}
    pairs = [key for key in entries if len(key) == 2 and key[0] != _END and key[1] != _START]
    for first, second in pairs:
        if first not in as_previous or second not in as_following:
            raise InputError(
                f"{path} has the pair '{first} {second}', with a word that is not among its "
                "1-grams. Make the file again."
            )
    # Without sentence marks, an utterance may begin and end anywhere at no cost.
    logs = (
        [entries.get((word,), (0.0, 0.0))[0] for word in as_following],
        [entries.get((word,), (0.0, 0.0))[1] for word in as_previous],
        [entries[pair][0] for pair in pairs],
    )
    unigrams, backoffs, listed = (np.where(np.less_equal(x, _NEVER), -inf, x) * _LN10 for x in logs)
    previous = np.array([as_previous[first] for first, _ in pairs], np.int64)
    following = np.array([as_following[second] for _, second in pairs], np.int64)
    longer = Skip("n-grams of more than two words", f"{path} is used as a bigram.", n_longer)
    skipped = (longer,) if n_longer else ()
    return Bigram(words, unigrams, backoffs, previous, following, listed, str(path), skipped)


def format_arpa(bigram: Bigram) -> str:
    """Return the text of a bigram's ARPA file."""
    unigrams, backoffs, listed = (
        [f"{value:.7f}" for value in np.maximum(logs / _LN10, _NEVER).tolist()]
        for logs in (bigram.log_unigrams, bigram.log_backoffs, bigram.log_pairs)
    )
    firsts, seconds = (*bigram.words, _START), (*bigram.words, _END)
    lines = ["\\data\\", f"ngram 1={len(bigram.words) + 2}", f"ngram 2={len(listed)}", ""]
    lines += ["\\1-grams:", f"{unigrams[-1]}\t{_END}", f"{_NEVER:.0f}\t{_START}\t{backoffs[-1]}"]
    lines += map("\t".join, zip(unigrams, bigram.words, backoffs, strict=False))
    lines += ["", "\\2-grams:"]
    lines += (
        f"{value}\t{firsts[first]} {seconds[second]}"
        for value, first, second in zip(listed, bigram.previous, bigram.following, strict=True)
    )
    return "\n".join([*lines, "", "\\end\\", ""])


def write_arpa(path: PathLike, bigram: Bigram) -> None:
    """Write a bigram as an ARPA file."""
    write_text(Path(path), format_arpa(bigram))


def _read_entries(path: Path) -> tuple[_Entries, int]:
    """Return the log10 probability and back-off of each 1- and 2-gram, and how many are longer."""
    entries: _Entries = {}
    declared: dict[int, int] = {}
    found: dict[int, int] = {}
    spellings: dict[str, str] = {}
    order = None
    for number, line in enumerate(read_text(path, limit=MAX_BYTES).split("\n"), 1):
        if not (fields := line.split()) or fields[0][0] == "#":
            continue
        if order is None:
            order = 0 if fields[0].lower() == "\\data\\" else None
        elif fields[0].lower() == "\\end\\":
            break
        elif fields[0][0] == "\\" and (section := _SECTION.match(fields[0])):
            found.setdefault(order := int(section[1]), 0)
        elif not order and (count := _COUNT.match(line.strip())):
            declared[int(count[1])] = int(count[2])
        else:
            values = _numbers(fields, order)
            if values is None:
                raise InputError(
                    f"{path}, line {number}: expected the log10 of a probability, {order} words "
                    f"and perhaps a back-off weight; found {line.strip()[:80]!r}. Mend the line."
                )
            found[order] += 1
            if order <= 2:
                for word in fields[1 : order + 1]:
                    if word not in spellings:
                        spellings[word] = _MARKS.get(word.lower()) or normalise(word)
                key = tuple(map(spellings.__getitem__, fields[1 : order + 1]))
                entries[key] = max(values, entries.get(key, values))
    if order is None:
        raise InputError(
            f"{path} is not an ARPA file: it has no line \\data\\. Unpack it if it is compressed, "
            "or make one with `artic train-lm`. Name a grammar or a word list with --grammar."
        )
    for order, n_declared in declared.items():
        if found.get(order, 0) < n_declared:
            raise InputError(
                f"{path} announces {n_declared} {order}-grams and holds {found.get(order, 0)}. "
                "If it was cut short, copy it again; if you edited it, correct its 'ngram' line."
            )
    return entries, sum(n for order, n in found.items() if order > 2)


def _numbers(fields: list[str], order: int) -> tuple[float, float] | None:
    if not order or len(fields) - order not in (1, 2):
        return None
    try:
        value = float(fields[0].replace(",", "."))
        backoff = float(fields[-1].replace(",", ".")) if len(fields) == order + 2 else 0.0
    except ValueError:
        return None
    return (value, backoff) if value <= 1e-4 and backoff < 99 else None
