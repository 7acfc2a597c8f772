"""MLLR against CMLLR, with one adaptation for a severity group (Al-Qatab, Mustafa and Salim)."""

from collections.abc import Sequence
from functools import cache

from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.skips import Skip, name_some
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report
from artic.experiments.word_material import Material, read_material
from artic.experiments.word_results import Comparison, report_words, run_trial
from artic.language.lexicon import LexiconLike
from artic.models.adapt.adapting import adapt_model
from artic.models.model import AcousticModel
from artic.models.recipe import ACOUSTIC_KINDS, make_recipe
from artic.models.retraining import read_transcribed
from artic.models.training import fit_model, prepare

_METHODS = {"MLLR": ("mllr-global", "mllr"), "CMLLR": ("cmllr", "cmllr")}
_BASES = ("control-trained", "dysarthric-trained")
_ADAPT_SHARE = 20 / 74


def compare_severity_adaptation(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    speakers: Sequence[str] | None = None,
    model: str = "triphone",
    others_only: bool = False,
    test_bigram: bool = False,
    weight: float | None = None,
    new_prompts: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> Outcome:
    """Adapt a control-trained and a dysarthric-trained model to each speaker's severity group.

    Each speaker gives 27% of their utterances to the group's pool, and is tested on the rest.
    The dysarthric-trained model never holds the tested speaker.

    Parameters
    ----------
    speakers
        Those to test. By default all who are not controls.
    others_only
        Keep the tested speaker out of the pool too. Speakers alone in their group are skipped.
    test_bigram
        Count the bigram from the test prompts, as the paper does. This flatters every system.
    weight
        Of the bigram, as in `artic.decode`.
    new_prompts
        Whether the test prompts are kept out of all training, adaptation and the bigram.
    """
    check_choice("model", model, ACOUSTIC_KINDS)
    if test_bigram and new_prompts:
        raise InputError("A bigram of the test prompts makes them known. Drop one of the options.")
    check_out(out)
    recipe, comparison = make_recipe(model), Comparison()
    with start_workers(jobs) as workers:
        corpus = read_corpus(corpus, only=only)
        material = read_material(
            corpus, lexicon, workers, new_prompts=new_prompts, seed=seed, weight=weight
        )
        controls, impaired = _groups(material)
        skipped = list(material.skipped)

        @cache
        def train(names: tuple[str, ...]) -> AcousticModel:
            chosen = material.corpus.select(material.trainable(names))
            return fit_model(prepare(chosen, recipe, material.lexicon, workers), recipe, workers)

        levels = material.corpus.speakers
        for speaker in material.targets(speakers):
            group = [name for name in levels if levels[name] == levels[speaker]]
            group = [name for name in group if name != speaker or not others_only]
            if not group:
                skipped.append(Skip("speakers who are alone in their severity group", speaker))
                continue
            ids = (i for name in group for i in material.divide(name, _ADAPT_SHARE).adapt)
            pool, division = material.corpus.select(ids), material.divide(speaker, _ADAPT_SHARE)
            test = material.corpus.select(division.test)
            bigram = material.bigram(division.test if test_bigram else division.train)
            for base, names in zip(_BASES, (controls, impaired), strict=True):
                start = train(tuple(name for name in names if name != speaker))
                data = read_transcribed(start, pool, material.lexicon, workers)
                models = {base: start} | {
                    f"{base} + {method}": adapt_model(start, data, steps, workers, by="all")
                    for method, steps in _METHODS.items()
                }
                for name, each in models.items():
                    decoder = material.decoder(each, bigram)
                    comparison.add(name, run_trial(decoder, test, workers))
                    skipped += each.record.skipped
    if not comparison.trials:
        raise InputError("Each tested speaker is alone in their group. Drop --others-only.")
    facts = material.describe() | {
        "model": model,
        "weight": decoder.search.weight,
        "tested_speaker_in_pool": not others_only,
        "bigram_from_test_prompts": test_bigram,
    }
    pairs = (("", " + MLLR"), ("", " + CMLLR"), (" + CMLLR", " + MLLR"))
    contrasts = [(base + before, base + after) for base in _BASES for before, after in pairs]
    results = comparison.results([*contrasts, _BASES])
    report = start_report("Adaptation to severity groups", corpus).facts(facts)
    report.paragraph(
        "One adaptation serves all speakers of a severity. MLLR is a global transform and then a "
        "regression tree; CMLLR is one transform of the features. Every system is tested on the "
        "same utterances, and no model was trained on the speaker whom it recognises."
    )
    report_words(report, results)
    return conclude(out, facts | results, report, skipped + comparison.skipped)


def _groups(material: Material) -> tuple[list[str], list[str]]:
    """Return the controls and the dysarthric speakers."""
    levels = material.corpus.speakers
    if unrated := [name for name, level in levels.items() if not level]:
        raise InputError(
            f"There is no severity for {name_some(unrated)}. Give it in session.toml, with "
            '"control" for typical speakers.'
        )
    controls = [name for name, level in levels.items() if level == "control"]
    if not controls or len(levels) - len(controls) < 2:
        raise InputError(
            f"{material.corpus.root} needs a control and two dysarthric speakers for this "
            "experiment. Check the severities in session.toml."
        )
    return controls, [name for name in levels if name not in controls]
