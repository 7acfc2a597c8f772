"""A lexicon for one speaker: pronunciation lexicon adaptation (Mengistu and Rudzicz, 2011)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_range
from artic.core.files import PathLike
from artic.core.outputs import check_results, write_results
from artic.core.skips import Skip, count_skips, name_some, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.tables import format_table
from artic.language.arpa import read_arpa
from artic.language.grammar import read_grammar
from artic.language.lexicon import Lexicon, LexiconLike, Pronunciation, format_lexicon, read_lexicon
from artic.language.rules import Rules, RulesLike, read_rules
from artic.language.variants import WEIGHT, apply_rules, new_homophones
from artic.models.examples import check_some_left, for_each
from artic.models.model import AcousticModel
from artic.models.storage import ModelLike, read_model
from artic.models.transcripts import look_up
from artic.models.words.listening import Evidence, keep_heard, weigh_rules
from artic.models.words.task import BigramLike, GrammarLike

_FILES = ("lexicon.txt", "rules.txt", "homophones.csv")


@dataclass(frozen=True)
class AdaptedLexicon(Summarised):
    """A ``lexicon`` with variants, and the ``rules`` that made them.

    Attributes
    ----------
    homophones
        The words of each pronunciation that joins words which sounded different before.
    evidence
        For every rule that was listened for, how often it was heard.
    """

    lexicon: Lexicon
    rules: Rules
    n_variants: int
    homophones: Mapping[Pronunciation, tuple[str, ...]] = field(repr=False)
    evidence: Mapping[str, Evidence] = field(default_factory=dict, repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    def rows(self) -> list[dict[str, object]]:
        """Return a row for each rule that was listened for."""
        return [
            {
                "rule": name,
                **found._asdict(),
                "weight": f"{found.weight:.2f}" if found.weight else "unused",
            }
            for name, found in self.evidence.items()
        ]

    def _summary(self) -> Summary:
        facts = {"words": len(self.lexicon), "rules": ", ".join(self.rules.names)}
        facts |= {"new variants": self.n_variants, "new homophones": len(self.homophones)}
        return Summary("Adapted lexicon", facts | count_skips(self.skipped), self.rows())


def adapt_lexicon(
    model: ModelLike | None = None,
    corpus: CorpusLike | None = None,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    rules: RulesLike = None,
    preset: str | Sequence[str] | None = None,
    weight: float | None = None,
    lm: BigramLike = None,
    grammar: GrammarLike = None,
    jobs: int | None = None,
) -> AdaptedLexicon:
    """Add the ways in which a speaker says words. The usual pronunciations stay.

    With a model and a corpus, only the rules that are heard in the utterances are applied, each
    weighted by how often. Give the model that was adapted to the speaker: any other hears rules
    everywhere. Without a model and a corpus, all the chosen rules are applied.

    Parameters
    ----------
    out
        The folder for ``lexicon.txt``, ``rules.txt`` and ``homophones.csv``.
    only
        The utterances to listen to, all of one speaker: their ids, or a file with one id a line.
    lexicon
        By default the model's own, or else CMUdict.
    rules
        A file of rules. By default the eleven published patterns.
    preset
        The presets (such as "M04") or single rules to choose, as a list or with commas.
    weight
        The factor on a variant for each change, where its rule has no weight. The paper has 1.
    lm, grammar
        Keep only the words of this ARPA file or grammar.
    """
    check_range("weight", weight := WEIGHT if weight is None else weight, 0.01, 1)
    if (model is None) != (corpus is None) or (corpus is None and only is not None):
        raise InputError("Learning from audio needs both a model and a corpus. Give both.")
    if model is None and rules is None and preset is None:
        raise InputError("Choose rules with --preset or --rules, or give a model and a corpus.")
    if out is not None:
        check_results(Path(out), _FILES)
        _check_not_inputs(Path(out), lexicon, rules)
    listener = None if model is None else read_model(model)
    usual = read_lexicon(listener.lexicon if listener and lexicon is None else lexicon)
    chosen = read_rules(rules)
    if preset is not None:
        chosen = chosen.select(
            preset.replace(",", " ").split() if isinstance(preset, str) else preset
        )
    skipped, evidence = _check_phones(chosen, usual), dict[str, Evidence]()
    if rules is None:
        skipped = []  # A small lexicon may lack a phone; only a user's rule can be misspelt.
    if listener is not None and corpus is not None:
        evidence, lost = _listen(listener, read_corpus(corpus, only=only), usual, chosen, jobs)
        chosen, skipped = keep_heard(chosen, evidence), skipped + lost
    if lm is not None or grammar is not None:
        words = () if lm is None else read_arpa(lm).words
        usual = usual.select(
            words + (() if grammar is None else read_grammar(grammar, usual).words)
        )
        if not usual:
            raise InputError(f"{usual.name} has no word of {lm or grammar}. Name another lexicon.")
    own = apply_rules(usual, chosen, weight)
    n_new = own.n_pronunciations - usual.n_pronunciations
    result = AdaptedLexicon(own, chosen, n_new, new_homophones(usual, own), evidence, (*skipped,))
    report_skips(skipped)
    if out is not None:
        rows = ((" ".join(way), " ".join(words)) for way, words in result.homophones.items())
        texts = format_lexicon(own), str(chosen) or "# No rule was heard.\n"
        write_results(
            Path(out),
            dict(zip(_FILES, (*texts, format_table(("phones", "words"), rows)), strict=True)),
        )
    return result


def _listen(
    model: AcousticModel, corpus: Corpus, lexicon: Lexicon, rules: Rules, jobs: int | None
) -> tuple[dict[str, Evidence], list[Skip]]:
    if len(corpus.speakers) > 1:
        raise InputError(
            f"A lexicon is adapted to one speaker, and these utterances are by "
            f"{name_some(corpus.speakers)}. Choose one speaker's with --list."
        )
    with start_workers(jobs) as workers:
        texts, skipped = for_each(Utterance.read_text, corpus, workers, "Reading")
        check_some_left(len(texts), corpus, skipped)
        words, unknown = look_up(texts, lexicon)
        evidence, failed = weigh_rules(model, corpus.select(words), words, lexicon, rules, workers)
    return evidence, skipped + unknown + failed


def _check_phones(rules: Rules, lexicon: Lexicon) -> list[Skip]:
    """Account for the rules that name a place which no phone of the lexicon can fill."""
    phones = {*lexicon.phones, "#"}
    strange = {
        str(rule): " ".join(place)
        for rule in rules.rules
        for place in (*rule.old, *rule.new, *rule.before, *rule.after)
        if phones.isdisjoint(place)
    }
    if len(strange) == len({*map(str, rules.rules)}):
        raise InputError(
            f"{lexicon.name} does not use the phones of {rules.name}, such as "
            f"{name_some(dict.fromkeys(strange.values()), 3)}. Write rules in its phones "
            f"({name_some(lexicon.phones, 60)}), and name them with --rules."
        )
    reason = "rules with a phone or class that the lexicon lacks"
    return [Skip(reason, f"{place} in '{rule[:80]}'") for rule, place in strange.items()]


def _check_not_inputs(folder: Path, *inputs: object) -> None:
    for path in (Path(each) for each in inputs if isinstance(each, str | Path)):
        if path.resolve() in [(folder / name).resolve() for name in _FILES]:
            raise InputError(f"{path} is an input of this job. Choose another folder for --out.")
