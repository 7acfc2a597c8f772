"""MLLR, then MAP, then a speaker's own lexicon: the experiment of Mengistu and Rudzicz (2011)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike
from artic.core.skips import Skip
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report
from artic.experiments.word_material import Division, Material, read_material
from artic.experiments.word_results import Comparison, report_words, run_trial
from artic.language.lexicon import LexiconLike
from artic.language.rules import Rules, RulesLike, read_rules
from artic.language.variants import apply_rules, new_homophones
from artic.language.words import fingerprint
from artic.models.adapt.adapting import adapt_model
from artic.models.model import AcousticModel
from artic.models.recipe import make_recipe
from artic.models.retraining import read_transcribed
from artic.models.training import fit_model, prepare
from artic.models.words.listening import keep_heard, weigh_rules

_STAGES = {
    "+ frame step": ("pace",),
    "+ MLLR": ("pace", "mllr"),
    "+ MAP": ("pace", "mllr", "map", "map"),
}
_PRESET, _LEARNED = "+ preset rules", "+ learned rules"
_PARTS = {
    "adapted": (
        "Leaving one speaker out",
        "Each speaker is tested with a model of all the others, which is then adapted on a quarter "
        "of their utterances. Either set of rules is added to the last acoustic stage.",
    ),
    "dependent": (
        "Speaker-dependent models",
        "Each speaker's own monophones, by cross-validation. The bigram also counts the prompts of "
        "the other speakers.",
    ),
}


def run_cascade(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    speakers: Sequence[str] | None = None,
    model: str = "hmm",
    rules: RulesLike = None,
    folds: int = 5,
    weight: float | None = None,
    new_prompts: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> Outcome:
    """Measure what each step of acoustic and lexical adaptation gains.

    Parameters
    ----------
    out
        The folder for ``report.html`` and ``results.json``.
    speakers
        Those to test. By default all who are not known as controls.
    model
        The kind of the speaker-independent model: "hmm" as in the paper, "triphone" or "sat".
    rules
        By default the published ones. A preset is used for the speaker whose name it has.
    folds
        Of the cross-validation of speaker-dependent models. 0 leaves them out.
    weight
        Of the bigram's logs, as in `artic.decode`.
    new_prompts
        Share no prompt between the test and the audio or the bigram that is trained.
    """
    check_choice("model", model, ("hmm", "triphone", "sat"))
    check_range("folds", folds or 2, 2, 100)
    check_out(out)
    corpus, patterns = read_corpus(corpus, only=only), read_rules(rules)
    with start_workers(jobs) as workers:
        material = read_material(
            corpus, lexicon, workers, new_prompts=new_prompts, seed=seed, weight=weight
        )
        if len(material.corpus.speakers) < 2:
            raise InputError(f"{corpus.root} has one usable speaker. This experiment needs two.")
        run = _Run(material, patterns, workers)
        plans = {
            speaker: (material.divide(speaker), material.own_folds(speaker, folds) if folds else [])
            for speaker in material.targets(speakers)
        }
        for number, (speaker, (division, own_folds)) in enumerate(plans.items(), 1):
            logging.getLogger("artic").info(f"Speaker {number} of {len(plans)}: {speaker}")
            run.adapted(speaker, division, model)
            for fold in own_folds:
                run.dependent(speaker, fold)
    return run.conclude(out, {"model": model, "folds": folds, "weight": weight})


@dataclass
class _Run:
    material: Material
    rules: Rules
    workers: Workers
    parts: dict[str, Comparison] = field(default_factory=dict)
    lexicons: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)

    def adapted(self, speaker: str, division: Division, kind: str) -> None:
        """Run the cascade from a model of the other speakers."""
        material, workers = self.material, self.workers
        adapt, test = map(material.corpus.select, (division.adapt, division.test))
        model = own = self._train(division.train, kind)
        decoder = material.decoder(model, material.bigram(division.train))
        comparison = self.parts.setdefault("adapted", Comparison())
        comparison.add("independent", run_trial(decoder, test, workers))
        data = read_transcribed(model, adapt, material.lexicon, workers)
        for name, steps in _STAGES.items():
            own = adapt_model(model, data, steps, workers)
            comparison.add(name, run_trial(decoder.changed(own), test, workers))
        self.lexicons += self._try_rules("adapted", speaker, own, division.train, adapt, test)

    def dependent(self, speaker: str, fold: Division) -> None:
        """Train and test one fold of a speaker's own utterances."""
        material, counted = self.material, fold.train + fold.adapt
        train, test = map(material.corpus.select, (fold.adapt, fold.test))
        model = self._train(fold.adapt, "hmm")
        prompts = {fingerprint(" ".join(material.words[name])) for name in counted}
        model = replace(model, record=replace(model.record, prompts=tuple(prompts)))
        decoder = material.decoder(model, material.bigram(counted))
        comparison = self.parts.setdefault("dependent", Comparison())
        comparison.add("dependent", run_trial(decoder, test, self.workers))
        self._try_rules("dependent", speaker, model, counted, train, test)

    def conclude(self, out: PathLike | None, settings: dict[str, Any]) -> Outcome:
        """Return the results with their report."""
        facts = self.material.describe() | settings
        report = start_report("Adapting sound and pronunciation", self.material.corpus)
        report.facts({name.replace("_", " "): v for name, v in facts.items() if v is not None})
        results: dict[str, Any] = {"experiment": "cascade", **facts, "lexicons": self.lexicons}
        for part, comparison in self.parts.items():
            *acoustic, _, _ = comparison.trials
            contrasts = list(pairwise(acoustic))
            contrasts += [(acoustic[0], acoustic[-1])] * (len(acoustic) > 2)
            contrasts += [(acoustic[-1], _PRESET), (acoustic[-1], _LEARNED)]
            results[part] = comparison.results(contrasts)
            report.heading(_PARTS[part][0]).paragraph(_PARTS[part][1])
            report_words(report, results[part], level=2)
        report.heading("The lexicons").table(
            (row | {"rules": ", ".join(row["rules"]) or "none"} for row in self.lexicons),
            "For the adapted models. The published presets come from listening to these speakers, "
            "perhaps to test utterances too. Learned rules use only the adaptation set.",
        )
        skipped = [*self.material.skipped, *self.skipped]
        skipped += (skip for part in self.parts.values() for skip in part.skipped)
        return conclude(out, results, report, skipped)

    def _train(self, ids: Sequence[str], kind: str) -> AcousticModel:
        recipe, corpus = make_recipe(kind, use_labels=False), self.material.corpus.select(ids)
        data = prepare(corpus, recipe, self.material.lexicon, self.workers)
        self.skipped += data.skipped
        return fit_model(data, recipe, self.workers)

    def _try_rules(
        self,
        part: str,
        speaker: str,
        model: AcousticModel,
        counted: Sequence[str],
        known: Corpus,
        test: Corpus,
    ) -> list[dict[str, Any]]:
        """Test with the speaker's preset, and with the rules heard in the ``known`` utterances."""
        material, usual, rows = self.material, self.material.lexicon, []
        evidence, _ = weigh_rules(model, known, material.words, usual, self.rules, self.workers)
        preset = self.rules.select({speaker} & self.rules.presets.keys())
        for name, rules in ((_PRESET, preset), (_LEARNED, keep_heard(self.rules, evidence))):
            own = apply_rules(usual, rules)
            decoder = material.decoder(model, material.bigram(counted), own)
            self.parts[part].add(name, run_trial(decoder, test, self.workers))
            rows.append(
                {"speaker": speaker, "system": name, "rules": rules.names}
                | {"variants": own.n_pronunciations - usual.n_pronunciations}
                | {"homophones": len(new_homophones(usual, own))}
            )
        return rows
