"""The noisy channel: Table 4 of Rudzicz et al. (2012).

Is one group's speech a distortion of another's, or are both distortions of an abstract source?
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from artic.analysis.channel import Match, compare, pair_frames, transmit
from artic.analysis.phonetics import classify
from artic.analysis.significance import matched_pairs
from artic.analysis.splits import number_takes, spoken_by
from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.frames import STEP, frame_centres, labels_at
from artic.core.skips import Skip, describe_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.abstract_source import find_tada_files, own_gestures, tada_gestures
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report, with_interval
from artic.features.codebook import fit_normaliser
from artic.features.front_end import FrontEnd
from artic.features.sources import choose_source
from artic.language.words import fingerprint
from artic.models.examples import Example, for_each
from artic.models.inversion.paired import read_paired
from artic.viz.charts import plot_bars
from artic.viz.report import Report

_N_FOLDS = 10
_N_CEPSTRA = 13
_LEAST_FRAMES = 200
_ROWS = {
    "unmapped": "{source} against {target}, unmapped",
    "source_to_target": "{source} mapped to {target}",
    "abstract_to_source": "{abstract} mapped to {source}",
    "abstract_to_target": "{abstract} mapped to {target}",
}


class _Frames(NamedTuple):
    """Each is (time, column). Articulation is measured from the speaker's mean."""

    acoustic: Array
    articulatory: Array
    abstract: Array

    def take(self, rows: Array) -> "_Frames":
        return _Frames(*(values[rows] for values in self))


class _Pairs(NamedTuple):
    """Paired frames, and (time,) their phone, prompt and target take."""

    source: _Frames
    target: _Frames
    phones: Array
    prompts: Array
    takes: Array


def noisy_channel_experiment(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    source: Sequence[str] | None = None,
    target: Sequence[str] | None = None,
    tada: PathLike | None = None,
    sensors: Sequence[str] | None = None,
    phone_set: str | None = None,
    jobs: int | None = None,
) -> Outcome:
    """Map one group's frames, and abstract gestures, to another group's, and measure the match.

    Utterances need audio, articulation, phone labels, and prompts that both groups share.

    Parameters
    ----------
    source, target
        Speakers. By default the controls, or if none is marked the first speaker; and all others.
    tada
        A folder of TADA's ``*_traj_mv.mat`` files, named by their prompts, to be the abstract
        source. By default it is artic's own task dynamics.
    out, sensors, phone_set
        As for `entropy_experiment`.
    """
    check_out(out)
    corpus = read_corpus(corpus, only=only)
    source, target = _groups(corpus, source, target)
    files = None if tada is None else find_tada_files(Path(tada))
    corpus = spoken_by(corpus, *source, *target)
    with start_workers(jobs) as workers:
        frames, examples, chosen, skipped = _read(corpus, sensors, files, phone_set, workers)
        pairs = _pair(frames, examples, source, skipped)
        folds = pairs.prompts % _N_FOLDS
        tasks: dict[tuple[str, str], Callable[[], Match]] = {}
        for index, space in enumerate(_Frames._fields[:2]):
            first, second = pairs.source[index], pairs.target[index]
            tasks["unmapped", space] = partial(compare, first, second, pairs.phones)
            tasks["source_to_target", space] = partial(transmit, first, second, pairs.phones, folds)
        for side in ("source", "target"):
            own = getattr(pairs, side)
            tasks[f"abstract_to_{side}", "articulatory"] = partial(
                transmit, own.abstract, own.articulatory, pairs.phones, folds
            )
        matches = dict(
            zip(tasks, workers.map(lambda run: run(), tasks.values(), "Mapping"), strict=True)
        )

    mappings: dict[str, dict[str, Any]] = {name: {} for name in _ROWS}
    for (name, space), match in matches.items():
        mappings[name][space] = {
            "kl": match.kl,
            "kl_with_noise": match.kl_with_noise,
            "rmse": match.rmse,
            "rmse_interval": match.rmse_interval(pairs.takes),
        }
    rivals = [matches[f"{name}_to_target", "articulatory"] for name in ("source", "abstract")]
    counts = np.bincount(pairs.takes)
    errors = [(np.bincount(pairs.takes, m.squared_errors) / counts).tolist() for m in rivals]
    results = {
        "unit": "nats",
        "source": source,
        "target": target,
        "abstract": "artic's gestures" if tada is None else "TADA",
        "sensors": chosen,
        "n_prompts": int(pairs.prompts.max()) + 1,
        "n_utterances": len(counts),
        "n_frames": len(pairs.phones),
        "mappings": mappings,
        "better_source": "speakers" if rivals[0].rmse < rivals[1].rmse else "abstract",
        "p": matched_pairs(*errors),
    }
    return conclude(out, results, _report(corpus, results), skipped)


def _groups(
    corpus: Corpus, source: Sequence[str] | None, target: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    for name in (*(source or ()), *(target or ())):
        check_choice("speaker", name, corpus.speakers)
    free = {name: rating for name, rating in corpus.speakers.items() if name not in (target or ())}
    source = source or [name for name, rating in free.items() if rating == "control"] or [*free][:1]
    target = target or [name for name in free if name not in source]
    if not source or not target or {*source} & {*target}:
        raise InputError(
            f"The channel needs two separate groups of speakers; {corpus.root} has "
            f"{', '.join(corpus.speakers)}. Name them with --source and --target."
        )
    return list(source), list(target)


def _read(
    corpus: Corpus,
    sensors: Sequence[str] | None,
    tada: Mapping[str, Path] | None,
    phone_set: str | None,
    workers: Workers,
) -> tuple[dict[str, _Frames], dict[str, Example], tuple[str, ...], list[Skip]]:
    paired = read_paired(corpus, FrontEnd(choose_source(corpus, "mfcc")), sensors, workers)
    examples = {example.utterance.id: example for example in paired.examples}
    positions = dict(zip(examples, paired.positions, strict=True))
    labels = (token.label for example in paired.examples for token in example.phones or ())
    _, sounds, unknown = classify(labels, phone_set)
    speakers = [example.utterance.speaker for example in paired.examples]
    normaliser = fit_normaliser([own[:, None] for own in paired.positions], speakers)
    centres = dict(zip(normaliser.speakers, normaliser.means, strict=True))

    def read(utterance: Utterance) -> _Frames:
        example = examples[utterance.id]
        if not (example.phones and example.text):
            raise InputError(f"{utterance.id} needs both phone labels and a transcript.")
        curves = own_gestures(example.phones, sounds, len(example.static), STEP)
        return _Frames(
            example.static[:, :_N_CEPSTRA],
            positions[utterance.id] - centres[utterance.speaker],
            tada_gestures(tada, example, curves, STEP) if tada else curves,
        )

    frames, failed = for_each(read, (e.utterance for e in paired.examples), workers, "Gestures")
    return frames, examples, paired.sensors, [*paired.skipped, *unknown, *failed]


def _pair(
    frames: Mapping[str, _Frames],
    examples: Mapping[str, Example],
    source: Sequence[str],
    skipped: list[Skip],
) -> _Pairs:
    """Give each target utterance one of the source's tokens of its prompt, taking them in turn."""
    prompts: dict[str, tuple[list[str], list[str]]] = {}
    for name in frames:
        sides = prompts.setdefault(fingerprint(examples[name].text or ""), ([], []))
        sides[examples[name].utterance.speaker not in source].append(name)
    found: list[tuple[_Frames, _Frames, Array, str, Utterance]] = []
    for prompt, (theirs, ours) in prompts.items():
        if not (theirs and ours):
            skipped += [
                Skip("utterances whose prompt the other group lacks", n) for n in theirs + ours
            ]
            continue
        for first, second in zip(cycle(theirs), ours):
            tiers = examples[first].phones or (), examples[second].phones or ()
            partners = pair_frames(frames[first].acoustic, frames[second].acoustic, tiers, STEP)
            movement = frames[first].articulatory[partners] + frames[second].articulatory
            if len(rows := np.flatnonzero((partners >= 0) & np.isfinite(movement).all(axis=1))):
                phones = labels_at(tiers[1], frame_centres(len(partners), STEP))[rows].astype(str)
                own = frames[first].take(partners[rows]), frames[second].take(rows)
                found.append((*own, phones, prompt, examples[second].utterance))
    if len({own[3] for own in found}) < 2 or sum(len(own[2]) for own in found) < _LEAST_FRAMES:
        raise InputError(
            "The groups need two prompts in common, and some seconds of labelled speech in them."
            f"\n{describe_skips(skipped)}".rstrip()
        )
    firsts, seconds, phone_rows, keys, utterances = zip(*found, strict=True)
    lengths = list(map(len, phone_rows))
    return _Pairs(
        _Frames(*map(np.concatenate, zip(*firsts, strict=True))),
        _Frames(*map(np.concatenate, zip(*seconds, strict=True))),
        np.concatenate(phone_rows),
        np.repeat(np.unique(keys, return_inverse=True)[1], lengths),
        np.repeat(number_takes(utterances), lengths),
    )


def _report(corpus: Corpus, results: Mapping[str, Any]) -> Report:
    names = {side: ", ".join(results[side]) for side in ("source", "target")}
    titles = {
        key: text.format(abstract=results["abstract"], **names) for key, text in _ROWS.items()
    }
    better = names["source"] if results["better_source"] == "speakers" else results["abstract"]
    report = start_report("The noisy channel", corpus)
    report.paragraph(
        f"The articulation of {names['target']} is predicted better from {better} (p = "
        f"{results['p']:.2g}, matched pairs of utterances). Frames are paired by time warping "
        "within matching phones, and each prompt is mapped by a channel fitted to other prompts."
    )
    if results["abstract"] != "TADA":
        report.note(
            "The abstract source is artic's own task dynamics, timed by each utterance's labels. "
            "It is not TADA, and it knows only the nearest of 18 English phones' gestures."
        )
    report.facts(
        {
            "Paired": f"{results['n_frames']} frames of speech in {results['n_utterances']} "
            f"utterances of {results['n_prompts']} prompts",
            "Articulation": f"front and up of {', '.join(results['sensors'])}, in mm from the "
            "speaker's mean",
            "Sound": "MFCCs c0 to c12, less the utterance's mean",
        }
    )
    for space, unit in (("articulatory", "RMSE (mm)"), ("acoustic", "RMSE")):
        rows = {titles[k]: own[space] for k, own in results["mappings"].items() if space in own}
        report.heading(f"The {space} space").table(
            {"frames": title, "KL (nats)": own["kl"], "KL with noise": own["kl_with_noise"]}
            | {unit: with_interval(own["rmse"], own["rmse_interval"])}
            for title, own in rows.items()
        )
    report.paragraph(
        "KL is the divergence from the target's Gaussian for each phone to that of the mapped "
        "frames, weighted by the phones' shares. Mapped frames are conditional means and vary less "
        "than real ones, which raises it. The second figure adds the channel's own noise back."
    )
    bars = {
        titles[key]: {"": (own["articulatory"]["rmse"], own["articulatory"]["rmse_interval"])}
        for key, own in results["mappings"].items()
    }
    return report.figure(plot_bars(bars, "RMSE (mm)"), "Error in the articulatory space.")
