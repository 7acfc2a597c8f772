"""Training and test sets that cannot leak into each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike
from artic.core.outputs import write_results
from artic.core.skips import name_some, report_skips
from artic.core.workers import Workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.words import fingerprint
from artic.models.examples import check_some_left, for_each

_KEYS: dict[str, Callable[[Utterance], str]] = {
    "utterance": lambda utterance: utterance.take,
    "prompt": lambda utterance: fingerprint(utterance.read_text()),
    "speaker": lambda utterance: utterance.speaker,
}
UNITS = tuple(_KEYS)


@dataclass(frozen=True)
class Split:
    """The ids to ``train`` on and to ``test`` on."""

    train: tuple[str, ...]
    test: tuple[str, ...]


def split(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    by: str = "utterance",
    test_share: float = 0.1,
    only: Selection = None,
    seed: int = 0,
) -> Split:
    """Divide a corpus at random. The microphones of one take always stay together.

    Parameters
    ----------
    out
        The folder for the lists ``train.txt`` and ``test.txt``.
    by
        What never occurs on both sides: an "utterance", a "prompt" or a "speaker". By utterance,
        every speaker gives the same share.
    test_share
        Of the utterances, prompts or speakers; at least one goes to each side.
    """
    check_range("test_share", test_share, 0.001, 0.999)
    corpus = read_corpus(corpus, only=only)
    keys, strata = _shuffled(corpus, by, seed)
    held_out = {
        key
        for stratum in strata
        for key in stratum[: min(max(round(test_share * len(stratum)), 1), len(stratum) - 1)]
    }
    result = _divide(corpus, keys, held_out, by)
    if out is not None:
        lists = {f"{name}.txt": "\n".join([*ids, ""]) for name, ids in vars(result).items()}
        write_results(Path(out), lists)
    return result


def folds(corpus: Corpus, n_folds: int, *, by: str = "utterance", seed: int = 0) -> list[Split]:
    """Return splits whose test sets together hold every utterance once."""
    check_range("folds", n_folds, 2, np.inf)
    keys, strata = _shuffled(corpus, by, seed)
    order = [key for stratum in strata for key in stratum]
    return [_divide(corpus, keys, set(order[fold::n_folds]), by) for fold in range(n_folds)]


def check_disjoint(**sets: Corpus) -> None:
    """Raise `InputError` if two of the named sets share a take."""
    owners: dict[str, str] = {}
    for name, corpus in sets.items():
        if shared := [utterance for utterance in corpus if utterance.take in owners]:
            raise InputError(
                f"The {owners[shared[0].take]} and {name} sets share takes: "
                f"{name_some((utterance.id for utterance in shared), 5)}. Remove them from one."
            )
        owners |= dict.fromkeys((utterance.take for utterance in corpus), name)


def training_set(corpus: Corpus, only: Selection, **held_out: Corpus) -> Corpus:
    """Return the listed utterances, or else every take that the named sets leave.

    No two of the sets may share a take.
    """
    if only is None:
        takes = {utterance.take for own in held_out.values() for utterance in own}
        if not (only := [utterance.id for utterance in corpus if utterance.take not in takes]):
            raise InputError(
                f"Nothing of {corpus.root} is left to train on. "
                f"Shorten the {' or '.join(held_out)} list."
            )
    check_disjoint(training=(training := read_corpus(corpus, only=only)), **held_out)
    return training


def spoken_by(corpus: Corpus, *speakers: str) -> Corpus:
    """Keep the utterances of some speakers."""
    return corpus.select(utterance.id for utterance in corpus if utterance.speaker in speakers)


def one_microphone(corpus: Corpus) -> Corpus:
    """Keep the first utterance of each take, so that a test counts no take twice."""
    return corpus.select({u.take: u.id for u in reversed(corpus.utterances)}.values())


def number_takes(utterances: Iterable[Utterance]) -> Array:
    """Return (utterance,) each one's take, from 0: the unit of chance in intervals and tests."""
    return np.unique([utterance.take for utterance in utterances], return_inverse=True)[1]


def _shuffled(corpus: Corpus, by: str, seed: int) -> tuple[dict[str, str], list[list[str]]]:
    """Return each utterance's key, and the distinct keys of each stratum in random order."""
    check_choice("by", by, UNITS)
    check_range("seed", seed, 0, np.inf)
    keys, skipped = for_each(
        _KEYS[by], corpus, Workers(), "Splitting", "utterances without a prompt"
    )
    check_some_left(len(keys), corpus, skipped)
    report_skips(skipped)
    strata: dict[str, set[str]] = {}
    for name, key in keys.items():
        strata.setdefault(corpus[name].speaker if by == "utterance" else "", set()).add(key)
    rng = np.random.default_rng(seed)
    return keys, [rng.permutation(sorted(stratum)).tolist() for stratum in strata.values()]


def _divide(corpus: Corpus, keys: dict[str, str], held_out: set[str], by: str) -> Split:
    takes = {corpus[name].take for name, key in keys.items() if key in held_out}
    sides: Sequence[list[str]] = [], []
    for name in keys:
        sides[corpus[name].take in takes].append(name)
    if not all(sides):
        raise InputError(f"{corpus.root} has too few {by}s to split by {by}. Split another way.")
    return Split(*map(tuple, sides))
