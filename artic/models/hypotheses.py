"""What a recogniser heard, in memory and as a folder of files."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.files import PathLike
from artic.core.labels import Tier
from artic.core.outputs import (
    FILES_PER_PROCESS,
    check_outside,
    check_results,
    check_unshared,
    write_results,
)
from artic.core.skips import Skip, count_skips, name_some
from artic.core.summaries import Summarised, Summary
from artic.core.workers import SERIAL, Workers
from artic.ema_io.textgrid import format_textgrid

TOKENS_FILE = "hypotheses.txt"
FACTS_FILE = "decoding.json"


@dataclass(frozen=True)
class Hypothesis:
    """One utterance's ``tokens`` without silences, its ``tiers`` with them, and its seconds."""

    tokens: tuple[str, ...]
    tiers: Mapping[str, Tier] = field(default_factory=dict, repr=False)
    duration: float = 0.0


@dataclass(frozen=True)
class Decoding(Summarised):
    """The hypothesis for each utterance id.

    Attributes
    ----------
    unit
        "phones" or "words"; None for another recogniser's output that does not say.
    failed
        Utterances that could not be decoded. Scoring counts them as wholly wrong.
    trained_on, training_prompts
        The utterances that the model was trained on, and digests of its prompts.
    phones
        Those that the model has, if that is known.
    """

    hypotheses: Mapping[str, Hypothesis] = field(repr=False)
    unit: str | None = None
    step: float = 0.01
    failed: tuple[str, ...] = ()
    trained_on: tuple[str, ...] = field(default=(), repr=False)
    training_prompts: tuple[str, ...] = field(default=(), repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)
    phones: tuple[str, ...] = field(default=(), repr=False)

    def __getitem__(self, utterance_id: str) -> Hypothesis:
        return self.hypotheses[utterance_id]

    def __len__(self) -> int:
        return len(self.hypotheses)

    def _summary(self) -> Summary:
        rows = [{"id": k, "heard": " ".join(h.tokens)} for k, h in self.hypotheses.items()]
        facts = {"utterances": len(self), "unit": self.unit} | count_skips(self.skipped)
        return Summary("Decoding", facts, rows)


def check_decoding_folder(folder: PathLike | None, corpus: Corpus) -> None:
    """Find out, before the work is done, whether a corpus's decoding may be written there."""
    if folder is not None:
        check_outside(Path(folder), corpus)
        check_unshared(Path(folder), "alignment.csv", "align")
        check_results(
            Path(folder), [TOKENS_FILE, FACTS_FILE, *(f"{u.id}.TextGrid" for u in corpus)]
        )


def as_textgrids(
    labelled: Mapping[str, tuple[Mapping[str, Tier], float]], workers: Workers
) -> dict[str, str]:
    """Return the file name and the text for each utterance id's tiers and duration."""
    texts = workers.in_processes(least=FILES_PER_PROCESS).map(
        lambda own: format_textgrid(*own), labelled.values()
    )
    return {f"{name}.TextGrid": text for name, text in zip(labelled, texts, strict=True)}


def write_decoding(folder: PathLike, decoding: Decoding, workers: Workers = SERIAL) -> None:
    """Write ``hypotheses.txt``, ``decoding.json`` and a TextGrid for each utterance."""
    items = decoding.hypotheses.items()
    facts = {
        "format": "artic-decoding",
        "version": 1,
        "unit": decoding.unit,
        "step": decoding.step,
        "phones": decoding.phones,
        "failed": decoding.failed,
        "skipped": [vars(skip) for skip in decoding.skipped],
        "trained_on": decoding.trained_on,
        "training_prompts": decoding.training_prompts,
    }
    files = as_textgrids({name: (h.tiers, h.duration) for name, h in items}, workers)
    files[FACTS_FILE] = json.dumps(facts, indent=1)
    files[TOKENS_FILE] = "".join(" ".join([name, *h.tokens]) + "\n" for name, h in items)
    written = check_results(Path(folder), ())
    write_results(Path(folder), files, workers)
    if older := [name for name in written if name not in files and Path(folder, name).exists()]:
        logging.getLogger("artic").warning(
            f"{folder} also holds {len(older)} files of an earlier run, which {TOKENS_FILE} does "
            f"not cover: {name_some(older, 3)}."
        )
