"""What a speaker's own lexicon adds to acoustic adaptation, on the test lists of TORGO's folds.

python benchmarks/lexicons.py [FOLD...]
"""

import logging
import sys

from timing import data_folder

import artic
from artic.cli.printing import print_table
from artic.core.workers import start_workers
from artic.experiments.word_results import Comparison, run_trial, summary_rows
from artic.models.words.task import word_decoder


def main(*folds: str) -> None:
    """Print each fold's word errors with the usual lexicon, the presets and learned rules."""
    logging.getLogger("artic").setLevel(logging.ERROR)
    root = data_folder("torgo")
    corpus, usual = artic.read_corpus(root), artic.read_lexicon(root / "lists/lexicon.txt")
    for fold in folds or ("a", "b"):
        train, adapt, test = (
            artic.read_corpus(corpus, only=root / f"lists/{fold}.{part}")
            for part in ("train", "adapt", "test")
        )
        model = artic.adapt(artic.train(train, "sat", lexicon=usual, jobs=1), adapt, jobs=1)
        bigram, comparison = artic.read_arpa(root / f"lists/{fold}.arpa"), Comparison()
        for speaker in test.speakers:
            known, unknown = (
                part.select(u.id for u in part if u.speaker == speaker) for part in (adapt, test)
            )
            lexicons = {"usual": usual, "preset": usual}
            if speaker in artic.read_rules().presets:
                lexicons["preset"] = artic.adapt_lexicon(lexicon=usual, preset=speaker).lexicon
            lexicons["learned"] = artic.adapt_lexicon(model, known, jobs=1).lexicon
            with start_workers(1) as workers:
                for name, lexicon in lexicons.items():
                    decoder = word_decoder(model, lexicon, bigram)
                    comparison.add(name, run_trial(decoder, unknown, workers))
        results = comparison.results([("usual", "preset"), ("usual", "learned")])
        changes = {
            c["after"]: f"{c['relative']:.1%} (p {c['p']:.2f})" for c in results["contrasts"]
        }
        print_table(
            [
                row | {"fewer errors": changes.get(row["word errors"], "")}
                for row in summary_rows(results)
            ]
        )
        sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
