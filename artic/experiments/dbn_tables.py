"""Experiment 3 of Rudzicz et al. (2012): its Tables 5, 6 and 7, each with two controls."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.skips import Skip
from artic.core.workers import progress, start_workers
from artic.ema_io.corpora.reading import CorpusLike
from artic.experiments.frame_trials import (
    VARIANTS,
    Cells,
    StudyOptions,
    Subject,
    conclude_study,
    read_study,
)
from artic.experiments.outcome import Outcome, check_out
from artic.models.model import AcousticModel
from artic.models.retraining import retrain
from artic.models.training import fit_model

_UNREDUCED = 16
_SEVERITIES = ("severe", "moderate", "mild", "control")
_TABLE_5 = {
    (4, 4): (57.6, 58.9, 56.9, 57.4, 57.8, 57.5),
    (4, 8): (66.8, 67.2, 66.5, 67.2, 66.8, 67.1),
    (4, 16): (68.9, 69.0, 69.1, 68.8, 69.3, 69.3),
    (8, 4): (63.3, 62.7, 63.4, 63.0, 63.8, 63.6),
    (8, 8): (71.0, 70.8, 71.1, 71.3, 71.3, 71.6),
    (8, 16): (72.4, 72.4, 72.2, 72.1, 72.7, 72.7),
    (16, 4): (64.7, 65.0, 65.1, 65.2, 65.2, 65.2),
    (16, 8): (72.5, 72.6, 72.4, 72.4, 72.7, 72.5),
    (16, 16): (73.6, 73.8, 73.6, 73.9, 74.0, 74.1),
}
_TABLE_6 = {
    "severe, dependent": (14.1, 16.4, 16.3, 16.4),
    "severe, retrained": (16.8, 16.2, 16.3, 16.5),
    "moderate, dependent": (27.8, 31.1, 31.1, 31.3),
    "moderate, retrained": (32.1, 31.7, 31.9, 32.0),
    "mild, dependent": (51.6, 54.2, 54.3, 54.5),
    "mild, retrained": (58.9, 58.3, 58.4, 58.7),
    "control, dependent": (72.8, 73.6, 73.6, 73.8),
}
_TABLE_7 = {
    "severe, unigram": (17.2, 17.4),
    "severe, bigram": (20.8, 21.0),
    "moderate, unigram": (33.4, 34.1),
    "moderate, bigram": (37.3, 37.9),
    "mild, unigram": (60.1, 60.5),
    "mild, bigram": (63.5, 63.7),
    "control, unigram": (74.0, 74.2),
    "control, bigram": (74.2, 74.6),
}


def compare_codebooks(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    components: Sequence[int] = (4, 8, 16),
    codes: Sequence[int] = (4, 8, 16),
    **options: Any,
) -> Outcome:
    """Table 5: speaker-dependent DBNs by Np and K, decoded through a uniform phone loop.

    Parameters
    ----------
    components, codes
        The values of Np and K. An Np of 16 or more keeps every direction.
    **options
        ``only`` and ``test`` are the utterances to use and those to test on. Without ``test``,
        ``test_share`` (0.1) of them is held out at random, ``by`` "utterance" (the default) or
        "prompt". ``recipe`` ("paper"), ``features`` ("mfcc"), ``lexicon``, ``seed`` (0) and
        ``jobs`` are as for `artic.train`.
    """
    if not components or not codes:
        raise InputError("Give at least one number of components and one of codes.")
    chosen = StudyOptions(**options)
    recipes = {
        (f"Np {n}, K {k}", variant): chosen.recipe_for(
            variant, "uniform", components=n if n < _UNREDUCED else None, gaussians=k, loop_passes=0
        )
        for n, k, variant in product(components, codes, VARIANTS)
    }
    check_out(out)
    cells: Cells = {}
    with start_workers(chosen.jobs) as workers:
        study = read_study(corpus, [*recipes.values()][-1], chosen, workers).with_articulation()
        distinct = list(dict.fromkeys(recipes.values()))  # The HMM is the same for every Np.
        for subject in study.subjects:
            trials = workers.spread(subject.train_and_try, distinct, subject.name)
            scores = dict(zip(distinct, trials, strict=True))
            for (row, variant), own in recipes.items():
                cells.setdefault(row, {}).setdefault(variant, []).append(scores[own])
    names = [f"{variant}, {source}" for variant in VARIANTS[2:] for source in ("MOCHA", "TORGO")]
    published = [
        {"": f"Np {n}, K {k}"} | dict(zip(names, row, strict=True))
        for (n, k), row in _TABLE_5.items()
    ]
    title = "DBNs by the size of their codebooks"
    return conclude_study(out, title, study, {"phone_loop": "uniform"}, cells, published, 5)


def compare_retraining(corpus: CorpusLike, out: PathLike | None = None, **options: Any) -> Outcome:
    """Table 6: a speaker's own models against others' models retrained on their audio.

    The starting models pool the other controls who have articulation, or all other speakers with
    articulation if no control has. The options are those of `compare_codebooks`.
    """
    chosen = StudyOptions(**options)
    recipes = {v: chosen.recipe_for(v, "uniform", gaussians=16, loop_passes=0) for v in VARIANTS}
    check_out(out)
    cells: Cells = {}
    with start_workers(chosen.jobs) as workers:
        study = read_study(corpus, recipes["DBN-A"], chosen, workers)
        donors, skipped = study.with_articulation().subjects, list(study.skipped)

        @cache
        def train(subjects: tuple[Subject, ...], variant: str) -> AcousticModel:
            examples = [example for subject in subjects for example in subject.data.examples]
            return fit_model(
                replace(subjects[0].data, examples=examples), recipes[variant], workers
            )

        for subject in progress(_by_severity(study.subjects), "Speakers"):
            others = tuple(donor for donor in donors if donor is not subject)
            others = tuple(donor for donor in others if donor.severity == "control") or others
            group = _group(subject) + ("" if subject in donors else " (no articulation)")
            if not others:
                skipped.append(Skip("retraining, for want of another speaker", subject.name))
            for variant in VARIANTS:
                models = {}
                if subject in donors or variant == "HMM":
                    models["dependent"] = train((subject,), variant)
                if others:
                    start = train(others, variant)
                    skipped += start.record.skipped
                    models["retrained"] = retrain(start, subject.data.examples, workers)
                for name, model in models.items():
                    row = cells.setdefault(f"{group}, {name}", {})
                    row.setdefault(variant, []).append(subject.try_model(model, workers))
    names = (VARIANTS[0], *VARIANTS[2:])
    published = [{"": k} | dict(zip(names, row, strict=True)) for k, row in _TABLE_6.items()]
    title, facts = "Dependent against retrained models", {"phone_loop": "uniform", "codes": 16}
    study = replace(study, skipped=tuple(skipped))
    return conclude_study(out, title, study, facts, cells, published, 6)


def compare_phone_loops(corpus: CorpusLike, out: PathLike | None = None, **options: Any) -> Outcome:
    """Table 7: unigram against bigram loops, after two passes of EM on the joined model.

    Both are counted in the speaker's training labels, where the paper counted TIMIT's. The
    options are those of `compare_codebooks`.
    """
    chosen = StudyOptions(**options)
    recipes = {
        (loop, variant): chosen.recipe_for(variant, loop, gaussians=16, loop_passes=2)
        for loop, variant in product(("unigram", "bigram"), VARIANTS[:3])
    }
    check_out(out)
    cells: Cells = {}
    with start_workers(chosen.jobs) as workers:
        study = read_study(corpus, recipes["bigram", "DBN-A"], chosen, workers).with_articulation()
        for subject in _by_severity(study.subjects):
            scores = workers.spread(subject.train_and_try, recipes.values(), subject.name)
            for (loop, variant), score in zip(recipes, scores, strict=True):
                row = cells.setdefault(f"{_group(subject)}, {loop}", {})
                row.setdefault(variant, []).append(score)
    published = [{"": row, "HMM": hmm, "DBN-A": dbn} for row, (hmm, dbn) in _TABLE_7.items()]
    title = "Unigram against bigram phone loops"
    return conclude_study(out, title, study, {"codes": 16}, cells, published, 7)


def _group(subject: Subject) -> str:
    return subject.severity or subject.name


def _by_severity(subjects: Sequence[Subject]) -> list[Subject]:
    ranks = {severity: rank for rank, severity in enumerate(_SEVERITIES)}
    return sorted(subjects, key=lambda s: (ranks.get(_group(s).split()[0], 9), _group(s)))
