"""Word errors on TORGO's folds before and after adaptation, and triphones on ARCTIC.

python benchmarks/adaptation.py
"""

import logging
from dataclasses import replace

from timing import data_folder

import artic
from artic.analysis.scores import percent
from artic.cli.printing import print_table


def words(fold: str) -> None:
    """Print a fold's errors by speaker and by kind of prompt."""
    root = data_folder("torgo")
    train, adapt, test = (
        artic.read_corpus(root, only=root / f"lists/{fold}.{part}")
        for part in ("train", "adapt", "test")
    )
    model = artic.train(train, "sat", lexicon=root / "lists/lexicon.txt")
    versions = {
        "first pass alone": replace(model, canonical=None),
        "two passes": model,
        "adapted": artic.adapt(model, adapt),
    }
    rows: dict[str, dict[str, str]] = {}
    for name, version in versions.items():
        score = artic.score(test, artic.decode(version, test, lm=root / f"lists/{fold}.arpa"))
        for group, part in (
            {f"fold {fold}": score} | score.by("speaker") | score.by("kind")
        ).items():
            rows.setdefault(group, {"": group})[name] = percent(part.totals(), "error_rate")
    print_table(list(rows.values()))


def phones() -> None:
    """Print the phone errors and the frames right of triphones."""
    root = data_folder("arctic")
    train, test = (artic.read_corpus(root, only=root / "lists" / p) for p in ("train", "test"))
    print_table(artic.score(test, artic.decode(artic.train(train, "triphone"), test)).rows())


def main() -> None:
    """Run all of it."""
    logging.getLogger("artic").setLevel(logging.ERROR)
    words("a")
    words("b")
    phones()


if __name__ == "__main__":
    main()
