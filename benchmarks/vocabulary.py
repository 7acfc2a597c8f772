"""Time and memory of the word graph for a large vocabulary. It takes a minute or two.

python benchmarks/vocabulary.py [--words N]

The words are TORGO's and others drawn from CMUdict. The bigram is of simulated sentences, whose
words follow Zipf's law.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import data_folder, time_artic

import artic
from artic.language.bigram import fit_bigram
from artic.language.lexicon import Lexicon
from artic.models.words.task import word_decoder


def main() -> None:
    """Print the processor time to build the graph and to search it, and the peak of memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=19_000)
    options = parser.parse_args()
    root, n = data_folder("torgo"), options.words
    with tempfile.TemporaryDirectory() as folder:
        path, lists = Path(folder, "sat.h5"), root / "lists"
        chosen = "--list", lists / "a.train", "--lexicon", lists / "lexicon.txt"
        time_artic("train", root, "--model", "sat", *chosen, "--out", path, "--jobs", 1, repeats=1)
        model = artic.read_model(path)
    rng, own = np.random.default_rng(0), artic.read_lexicon(lists / "lexicon.txt")
    known = {**artic.read_lexicon().pronunciations, **own.pronunciations}
    others = rng.permutation([word for word in known if word.isalpha() and word not in own])
    words, odds = [*own.pronunciations, *others.tolist()][:n], 1 / np.arange(1, n + 1)
    drawn = rng.choice(n, (n * 7 // 8, 12), p=odds / odds.sum())
    bigram = fit_bigram(([words[i] for i in sentence] for sentence in drawn), words)
    lexicon = Lexicon(known).select(words)
    corpus = artic.read_corpus(root, only=lists / "a.adapt")
    sounds = [model.front_end.extract(utterance) for utterance in corpus.utterances[::4]]

    word_decoder(model, own)(model.front_end.transform(sounds[0][0]), 1.0)  # This may compile.
    start = time.process_time()
    decoder = word_decoder(model, lexicon, bigram)
    built = time.process_time()
    for static, duration in sounds:
        decoder(model.front_end.transform(static), duration)
    each = (time.process_time() - built) / sum(len(static) for static, _ in sounds)
    print(f"{lexicon.n_pronunciations:,} pronunciations and {len(bigram.log_pairs):,} pairs")
    print(f"Graph: {built - start:.1f} s. Search: {1000 * each:.2f} ms a frame.")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
