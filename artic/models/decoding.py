"""Recognition from audio alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import is_silence
from artic.core.skips import Skip, report_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.lexicon import LexiconLike
from artic.models.engine.graph import compile_graph
from artic.models.examples import at_most, check_some_left, for_each, identify
from artic.models.hypotheses import Decoding, Hypothesis, check_decoding_folder, write_decoding
from artic.models.model import AcousticModel, Search
from artic.models.paths import best_route
from artic.models.storage import ModelLike, read_model

if TYPE_CHECKING:
    from artic.models.words.task import BigramLike, GrammarLike

_AMPLE_SECONDS = 360.0  # for one speaker's transform


class Decoder(Protocol):
    """A search through the graph of one model."""

    def __call__(
        self, frames: Array, duration: float, own: AcousticModel | None = None
    ) -> Hypothesis | None:
        """Return what was heard in (time, dim) frames; None if no path fits.

        ``own`` is a speaker's version of the model: the same states, with other parameters.
        """


def decode(
    model: ModelLike,
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    lm: "BigramLike" = None,
    grammar: "GrammarLike" = None,
    loop: str | None = None,
    weight: float | None = None,
    penalty: float | None = None,
    beam: float | None = None,
    jobs: int | None = None,
) -> Decoding:
    """Recognise the phones of each utterance, or its words. Only the audio is read.

    Words are recognised if ``lexicon``, ``lm`` or ``grammar`` is given. A DBN's articulation is
    summed out. The search for phones is exact.

    Parameters
    ----------
    model
        Or the path of its file.
    out
        The folder for ``hypotheses.txt`` and a TextGrid for each utterance.
    only
        The utterances to decode: their ids, or a file with one id a line.
    lexicon
        By default the one that the model was trained with, or else CMUdict. Given alone, its
        words may come in any order.
    lm, grammar
        An ARPA file, or else a JSGF grammar or a list with a word or phrase on each line.
    loop
        For phones: "uniform", "unigram", "bigram" or "raw-bigram", from the training labels.
    weight, penalty
        The factor on the language model's logs, and the nats charged for each phone or word.
    beam
        For words: how many nats a path may fall behind the best. ``inf`` makes the search exact.
    jobs
        The cores to use. By default all.
    """
    model, corpus = read_model(model), read_corpus(corpus, only=only)
    check_decoding_folder(out, corpus)
    if lexicon is None and lm is None and grammar is None:
        if beam is not None:
            raise InputError("A beam applies to words. Give --lm or --grammar, or leave it out.")
        decoder = phone_decoder(model, choose_search(model, loop, weight, penalty))
        with start_workers(jobs) as workers:
            return _deliver(decode_corpus(model, corpus, decoder, "phones", workers), out, workers)

    from artic.models.resuming import Remembering, scratch_for
    from artic.models.words.task import choose_word_search, word_decoder

    if loop is not None:
        raise InputError("A loop applies to phones. Leave it out when decoding words.")
    search = choose_word_search(model, weight=weight, penalty=penalty, beam=beam)
    words = word_decoder(model, lexicon, lm, grammar, search)
    with start_workers(jobs) as workers, scratch_for(None if workers.cluster else out) as scratch:
        decoder = Remembering(words, scratch) if scratch else words
        decoding = decode_corpus(model, corpus, decoder, "words", workers)
        return _deliver(
            replace(decoding, skipped=(*words.skipped, *decoding.skipped)), out, workers
        )


def _deliver(decoding: Decoding, out: PathLike | None, workers: Workers) -> Decoding:
    report_skips(decoding.skipped)
    if out is not None:
        write_decoding(out, decoding, workers)
    return decoding


def choose_search(
    model: AcousticModel, loop: str | None, weight: float | None, penalty: float | None
) -> Search:
    """Return the model's search with the given changes."""
    search = replace(model.search, loop=loop or model.search.loop)
    search = replace(search, weight=search.weight if weight is None else weight)
    return replace(search, penalty=search.penalty if penalty is None else penalty)


def phone_decoder(model: AcousticModel, search: Search | None = None) -> Decoder:
    """Return the function that finds the best path through the phone loop."""
    loop = model.phone_loop(search)
    graph = compile_graph(loop, model.hmms)

    def decoder(
        frames: Array, duration: float, own: AcousticModel | None = None
    ) -> Hypothesis | None:
        own = own or model
        if (route := best_route(own.hmms, graph, frames)) is None:
            return None
        tier = route.phone_tier(loop.phones, model.phones, own.front_end.step, duration)
        tokens = tuple(token.label for token in tier if not is_silence(token.label))
        return Hypothesis(tokens, {"phones": tier}, duration)

    return decoder


def decode_corpus(
    model: AcousticModel, corpus: Corpus, decoder: Decoder, unit: str, workers: Workers
) -> Decoding:
    """Run a decoder over every utterance, and account for those that fail.

    A speaker-adaptive model hears each new speaker twice: the first pass gives their transform.
    """
    quiet: dict[str, Hypothesis] = {}
    if unit == "words":
        from artic.models.words.quiet import find_quiet

        quiet = find_quiet(corpus, workers)
    spoken = replace(corpus, utterances=tuple(u for u in corpus if u.id not in quiet))
    versions = first_pass(model, spoken, decoder, workers)
    is_light = unit == "phones" and model.front_end.is_cepstral
    heard, takes, skipped = _hear(versions, spoken, decoder, workers.in_processes(is_light))
    takes |= {name: identify(corpus[name], silence.duration) for name, silence in quiet.items()}
    heard = dict(sorted((heard | quiet).items()))
    skipped += (Skip("recordings without speech (given no words)", name) for name in quiet)
    check_some_left(len(heard), corpus, skipped)
    known = set(model.record.utterances)
    return Decoding(
        hypotheses=heard,
        unit=unit,
        step=model.front_end.step,
        failed=tuple(u.id for u in corpus if u.id not in heard and u.audio),
        trained_on=tuple(name for name in heard if takes[name] in known),
        training_prompts=model.record.prompts,
        skipped=tuple(skipped),
        phones=model.phones,
    )


def first_pass(
    model: AcousticModel, corpus: Corpus, decoder: Decoder, workers: Workers
) -> dict[str, AcousticModel]:
    """Return each speaker's version of a model, decoding those whose transform is not known."""
    versions = {name: model.for_speaker(name, level) for name, level in corpus.speakers.items()}
    for name in [name for name, own in versions.items() if own.canonical is not None]:
        from artic.models.adapt.first_pass import refine

        spoken = at_most(corpus.select(u.id for u in corpus if u.speaker == name), _AMPLE_SECONDS)
        heard, _, _ = _hear(versions, spoken, decoder, workers, f"Getting to know {name}")
        versions[name] = refine(versions[name], spoken, heard, workers)
    return versions


def _hear(
    versions: Mapping[str, AcousticModel],
    corpus: Corpus,
    decoder: Decoder,
    workers: Workers,
    description: str = "Decoding",
) -> tuple[dict[str, Hypothesis], dict[str, str], list[Skip]]:
    """Return each utterance's hypothesis and `identify`'s digest, and what was skipped."""

    def hear(utterance: Utterance) -> tuple[Hypothesis, str]:
        own = versions[utterance.speaker]
        static, duration = own.front_end.extract(utterance)
        if (hypothesis := decoder(own.front_end.transform(static), duration, own)) is None:
            raise InputError(
                f"{utterance.id} lasts {duration:.3f} s, too short for anything that may be said. "
                "Check the recording."
            )
        return hypothesis, identify(utterance, duration)

    found, skipped = for_each(
        hear, corpus, workers, description, "utterances that cannot be decoded", spread=True
    )
    return {k: v[0] for k, v in found.items()}, {k: v[1] for k, v in found.items()}, skipped
