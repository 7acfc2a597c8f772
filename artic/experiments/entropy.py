"""How much articulation tells about sound: Tables 2 and 3 of Rudzicz et al. (2012)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from artic.analysis.entropy import ESTIMATORS, Information, estimate_information, least_frames
from artic.analysis.phonetics import MANNERS, PHONE_SETS, classify
from artic.analysis.splits import number_takes
from artic.core.arrays import Array
from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.frames import frame_centres, labels_at
from artic.core.skips import Skip
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report, with_interval
from artic.features.front_end import FrontEnd
from artic.features.mfcc import with_differences
from artic.features.sources import choose_source
from artic.models.inversion.paired import Paired, read_paired
from artic.viz.charts import plot_bars
from artic.viz.report import Report

_ALL = "all frames"
_N_CEPSTRA = 13
_QUANTITIES = {
    "acoustic_entropy": "H(Ac)",
    "articulatory_entropy": "H(Ar)",
    "conditional_entropy": "H(Ac | Ar)",
    "mutual_information": "I(Ac; Ar)",
}
_METHODS = {
    "held-out": "Each figure averages the log-densities of one joint Gaussian mixture, and of its "
    "marginals, over utterances that it was not fitted to. The 95% intervals come from resampling "
    "takes. A mixture misses some of the dependence, so the mutual information is on the low "
    "side, and about 0 or a little under for unrelated signals.",
    "bound": "Each entropy is the upper bound of equation 3 in Rudzicz et al. (2012). A difference "
    "of upper bounds bounds nothing: use the conditional entropy and the mutual information only "
    "to compare with that paper.",
}


def entropy_experiment(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    estimator: str = "held-out",
    sensors: Sequence[str] | None = None,
    differences: bool = False,
    gaussians: int | None = None,
    phone_set: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Outcome:
    """Measure entropies and mutual information for each speaker and manner of articulation.

    Parameters
    ----------
    out
        The folder for ``report.html`` and ``results.json``.
    estimator, gaussians
        As for `artic.analysis.entropy.estimate_information`.
    sensors
        By default every speech sensor that works for all speakers. Each gives front and up.
    differences
        Use the paper's 42 acoustic dimensions instead of the cepstra c0 to c12.
    phone_set
        "english", "pinyin" or "ipa". By default the one that fits the labels.
    """
    check_choice("estimator", estimator, ESTIMATORS)
    check_choice("phone_set", phone_set or "english", PHONE_SETS)
    check_out(out)
    corpus = read_corpus(corpus, only=only)
    front_end = FrontEnd(choose_source(corpus, "mfcc"), subtract_mean=False)
    with start_workers(jobs) as workers:
        paired = read_paired(corpus, front_end, sensors, workers)
        statics, lengths = [e.static for e in paired.examples], list(map(len, paired.positions))
        sound = np.concatenate(
            [with_differences(s) if differences else s[:, :_N_CEPSTRA] for s in statics]
        )
        movement = np.concatenate(paired.positions)
        utterances = [example.utterance for example in paired.examples]
        takes = np.repeat(number_takes(utterances), lengths)
        speakers = np.repeat([u.speaker for u in utterances], lengths)
        manners, skipped = _manners(paired, front_end.step, phone_set)
        known, tasks = np.isfinite(movement).all(axis=1), {}
        for speaker in np.unique(speakers).tolist():
            for manner in (_ALL, *MANNERS):
                rows = np.flatnonzero(
                    known & (speakers == speaker) & ((manners == manner) | (manner == _ALL))
                )
                if len(rows) >= least_frames(sound.shape[1] + movement.shape[1]):
                    tasks[speaker, manner] = rows
                elif len(rows):
                    skipped.append(Skip("groups with too few frames", f"{speaker}, {manner}"))
        if not tasks:
            raise InputError(f"{corpus.root} has too few frames for an entropy. Add recordings.")

        def estimate(rows: Array) -> Information:
            options: dict[str, Any] = {"estimator": estimator, "gaussians": gaussians, "seed": seed}
            return estimate_information(sound[rows], movement[rows], takes[rows], **options)

        found = dict(zip(tasks, workers.map(estimate, tasks.values(), "Estimating"), strict=True))

    results: dict[str, Any] = {
        "unit": "nats",
        "estimator": estimator,
        "acoustics": "c0 to c12" + ", energy, and two differences" * differences,
        "sensors": paired.sensors,
        "speakers": {
            speaker: _entry(own)
            | {"severity": corpus.speakers[speaker]}
            | {"manners": {m: _entry(found[speaker, m]) for m in MANNERS if (speaker, m) in found}}
            for (speaker, manner), own in found.items()
            if manner == _ALL
        },
    }
    return conclude(out, results, _report(corpus, results), [*paired.skipped, *skipped])


def _manners(paired: Paired, step: float, phone_set: str | None) -> tuple[Array, list[Skip]]:
    """Return (time,) each frame's manner, or "" where it has none."""
    bare = [e.utterance.id for e in paired.examples if not e.phones]
    skipped = [
        Skip("utterances without phone labels (for the manners only)", name) for name in bare
    ]
    try:
        _, sounds, unknown = classify(
            (t.label for e in paired.examples for t in e.phones or ()), phone_set
        )
    except InputError as error:
        sounds, unknown = {}, [Skip("tables by manner", str(error))]
    manners = [
        labels_at(
            tuple(
                t._replace(label=sounds[t.label].manner)
                for t in e.phones or ()
                if t.label in sounds
            ),
            frame_centres(len(e.static), step),
        )
        for e in paired.examples
    ]
    return np.concatenate(manners).astype(str), skipped + unknown


def _entry(found: Information) -> dict[str, Any]:
    entry: dict[str, Any] = {"n_frames": found.n_frames, "n_gaussians": found.n_gaussians}
    values = found.first, found.second, found.conditional, found.mutual
    for name, (value, interval) in zip(_QUANTITIES, values, strict=True):
        entry |= {name: value, f"{name}_interval": interval}
    return entry


def _report(corpus: Corpus, results: Mapping[str, Any]) -> Report:
    def bar(entry: Mapping[str, Any], name: str = "mutual_information") -> Any:
        return entry[name], entry[f"{name}_interval"]

    speakers = results["speakers"]
    report = start_report("Entropy of sound and articulation", corpus)
    report.paragraph(_METHODS[results["estimator"]]).facts(
        {
            "Sound (Ac)": f"MFCCs {results['acoustics']}, every 10 ms",
            "Articulation (Ar)": f"front and up, in mm, of {', '.join(results['sensors'])}",
        }
    )
    report.heading("Each speaker").table(
        (
            {"speaker": (name, own["severity"])}
            | {title: with_interval(*bar(own, key)) for key, title in _QUANTITIES.items()}
            | {"frames": own["n_frames"], "Gaussians": own["n_gaussians"]}
            for name, own in speakers.items()
        ),
        "In nats, pauses included. Entropies depend on the units, so a ratio of two means nothing; "
        "mutual information does not. Compare speakers who have similar numbers of frames.",
    )
    bars = {
        name: {m: bar(entry) for m, entry in own["manners"].items()}
        for name, own in speakers.items()
    }
    if bars := {name: own for name, own in bars.items() if own}:
        report.heading("Each manner of articulation").table(
            (
                {"speaker": name} | {m: with_interval(*b) for m, b in own.items()}
                for name, own in bars.items()
            ),
            "I(Ac; Ar) in nats, within the frames of one manner. A rare manner scores lower.",
        )
        report.figure(plot_bars(bars, "I(Ac; Ar) in nats"), "Mutual information by manner.")
    return report
