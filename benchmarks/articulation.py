"""What articulation in training is worth on the Mandarin EMA corpus, decoding from audio alone.

Run ``python benchmarks/articulation.py [PART...]``, where a PART is ``choices``
(cross-validation inside the training lists), ``test``, ``speed`` or ``lips``. By default all.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import data_folder, time_artic, time_call

import artic
from artic.analysis.scores import Score
from artic.analysis.significance import ratio_interval
from artic.cli.printing import print_table
from artic.core.workers import Workers, start_workers
from artic.experiments.frame_trials import SHUFFLED, Subject, pool, recipe_for
from artic.experiments.reporting import with_interval
from artic.kinematics.filters import low_pass
from artic.models.engine.update import Smoothing
from artic.models.examples import Example
from artic.models.recipe import Recipe, make_recipe
from artic.models.training import prepare

SPEAKERS = ("CXYF", "DPM")
KINDS = ("dbn-a", "dbn-a2", "dbn-a3")
EQUAL = "HMM, equal size and smoothing"
MODELS = {
    EQUAL: recipe_for("HMM", "best", "bigram"),
    "HMM": make_recipe("hmm"),
    SHUFFLED: make_recipe("dbn-a", shuffle_codes=True),
    **{kind.upper(): make_recipe(kind) for kind in KINDS},
    "DBN-A, arc": make_recipe("dbn-a", arc=True),
    "HMM, paper recipe": make_recipe("hmm", "paper"),
    "DBN-A, paper recipe": make_recipe("dbn-a", "paper"),
    "shuffled, paper recipe": make_recipe("dbn-a", "paper", shuffle_codes=True),
}
ATTEMPTS = {
    "DBN-A, no LDA": make_recipe("dbn-a", project=False),
    "DBN-A, K = 16": make_recipe("dbn-a", gaussians=16),
    "DBN-A, half the codes for rare phones": make_recipe("dbn-a", frames_per_gaussian=30),
    "DBN-A, Np = 4": make_recipe("dbn-a", components=4),
    "DBN-A, the paper recipe's smoothing": make_recipe("dbn-a", smoothing=Smoothing()),
    "DBN-A, 3 hidden passes": make_recipe("dbn-a", hidden_passes=3),
    "shuffled, 3 hidden passes": make_recipe("dbn-a", hidden_passes=3, shuffle_codes=True),
}


def _listed(speaker: str, part: str) -> artic.Corpus:
    folder = data_folder("mandarin_ema")
    return artic.read_corpus(folder, only=folder / f"lists/{speaker}.takes.{part}")


def _subjects(*, cross_validate: bool) -> Iterator[Subject]:
    for speaker in SPEAKERS:
        corpus = _listed(speaker, "train")
        data = prepare(corpus, MODELS["DBN-A"], None, Workers())
        if not cross_validate:
            yield Subject(speaker, None, data, _listed(speaker, "test"))
            continue
        for emotion in sorted({name[-4:-2] for name in corpus.by_id}):
            held = corpus.select(name for name in corpus.by_id if name[-4:-2] == emotion)
            rest = [e for e in data.examples if e.utterance.id not in held.by_id]
            yield Subject(speaker, None, replace(data, examples=rest), held)


def _without_drift(example: Example) -> Example:
    values = example.movement.values.copy()
    values[:, 0] -= np.ma.masked_invalid(values[:, 0]).mean(axis=0).filled(0)
    return replace(example, movement=replace(example.movement, values=values))


def _try(subjects: list[Subject], recipe: Recipe, change: Callable | None = None) -> Score:
    def one(subject: Subject) -> Score:
        examples = [change(e) if change else e for e in subject.data.examples]
        if not recipe.subtract_mean:
            plain = replace(subject.data.front_end, subtract_mean=False)
            examples = [replace(e, static=plain.extract(e.utterance).static) for e in examples]
            subject = replace(subject, data=replace(subject.data, front_end=plain))
        return replace(subject, data=replace(subject.data, examples=examples)).train_and_try(recipe)

    with start_workers(1):
        return pool(map(one, subjects))


def _print(scores: dict[str, Score]) -> None:
    wrong = {
        k: np.array([u.n_frames - u.n_frames_right for u in s.utterances])
        for k, s in scores.items()
    }
    rows = []
    for name, score in scores.items():
        saved = wrong[EQUAL] - wrong[name]
        bounds = 100 * np.array(ratio_interval(saved, wrong[EQUAL]))
        gain = with_interval(100 * saved.sum() / wrong[EQUAL].sum(), bounds, 1)
        rows.append(
            {"frames right (phone errors)": name}
            | {
                k: f"{s.frame_accuracy:.1%} ({s.error_rate:.1%})"
                for k, s in score.by("speaker").items()
            }
            | {"both": f"{score.frame_accuracy:.1%} ({score.error_rate:.1%})"}
            | {"fewer frame errors than the equal HMM (%)": gain}
        )
    print_table(rows)


def choices() -> None:
    """Hold out each emotion of the training lists in turn."""
    subjects = list(_subjects(cross_validate=True))
    scores = {name: _try(subjects, recipe) for name, recipe in (MODELS | ATTEMPTS).items()}
    _print(scores | {"DBN-A, drift removed": _try(subjects, MODELS["DBN-A"], _without_drift)})


def test() -> None:
    """Train on the training lists and decode the test lists."""
    subjects = list(_subjects(cross_validate=False))
    _print({name: _try(subjects, recipe) for name, recipe in MODELS.items()})


def speed() -> None:
    """Time each DBN on one thread, in CPU seconds and beside DBN-A."""
    training, testing = _listed("CXYF", "train"), _listed("CXYF", "test")
    lists = training.root / "lists/CXYF.takes"
    artic.train(training, "dbn-a3")  # Compiles, and imports pomegranate.
    costs = {}
    with TemporaryDirectory() as work:
        for kind in KINDS:
            model, out = Path(work, f"{kind}.h5"), Path(work, kind)
            train = ["train", training.root, "--list", f"{lists}.train", "--model", kind]
            decode = ["decode", model, training.root, "--list", f"{lists}.test"]
            costs[kind] = {
                "artic train": time_artic(*train, "--out", model, "--jobs", 1),
                "artic.train()": time_call(lambda k=kind: artic.train(training, k, jobs=1), 2),
                "artic decode": time_artic(*decode, "--out", out, "--jobs", 1, repeats=2),
                "artic.decode()": time_call(lambda m=model: artic.decode(m, testing, jobs=1), 2),
            }
    print_table(
        [
            {"model": kind}
            | {k: f"{c.cpu:.2f} s, {c.cpu / costs['dbn-a'][k].cpu:.1f}x" for k, c in own.items()}
            for kind, own in costs.items()
        ]
    )


def lips() -> None:
    """Count the b, p and m that hold the lips' closest point within 80 ms, give or take 20 ms."""
    corpus, rows = artic.read_corpus(data_folder("mandarin_ema")), []
    for speakers in (*([name] for name in SPEAKERS), SPEAKERS):
        own = corpus.select(u.id for u in corpus if u.speaker in speakers)
        model = artic.train(own, lexicon=corpus.root / "lists/lexicon.txt", use_labels=False)
        aligned, held = artic.align(model, own), {"artic": [], "the corpus's labels (Kaldi)": []}
        for utterance in own:
            sweep = utterance.read_recording()
            upper, lower = low_pass(sweep.midsagittal()[:, :2], sweep.rate, 20).swapaxes(0, 1)
            aperture = np.linalg.norm(upper - lower, axis=1)
            tiers = aligned[utterance.id].phones, utterance.read_phones()
            for hits, tier in zip(held.values(), tiers, strict=True):
                for start, end, _ in (token for token in tier if token.label in ("b", "p", "m")):
                    near = (sweep.times > start - 0.08) & (sweep.times < end + 0.08)
                    closest = sweep.times[near][np.nanargmin(aperture[near])]
                    hits.append(start - 0.02 <= closest <= end + 0.02)
        shares = {name: f"{np.mean(hits):.1%} of {len(hits)}" for name, hits in held.items()}
        rows.append({"trained on": " and ".join(speakers)} | shares)
    print_table(rows)


def main(*parts: str) -> None:
    """Run some parts."""
    for part in (choices, test, speed, lips):
        if not parts or part.__name__ in parts:
            print(f"\n{part.__doc__}")
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
