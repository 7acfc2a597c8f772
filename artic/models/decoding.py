"""Recognition from audio alone."""

from collections.abc import Callable
from dataclasses import replace

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import is_silence
from artic.core.skips import report_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.models.engine.graph import compile_graph
from artic.models.examples import check_some_left, for_each, identify
from artic.models.hypotheses import Decoding, Hypothesis, check_decoding_folder, write_decoding
from artic.models.model import AcousticModel, Search
from artic.models.paths import best_route
from artic.models.storage import ModelLike, read_model

Decoder = Callable[[Array, float], Hypothesis | None]
"""From (time, dim) frames and their seconds to what was heard; None if no path fits."""


def decode(
    model: ModelLike,
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    loop: str | None = None,
    weight: float | None = None,
    penalty: float | None = None,
    jobs: int | None = None,
) -> Decoding:
    """Recognise the phones of each utterance. Only the audio is read.

    A DBN's articulation is summed out. The search is exact.

    Parameters
    ----------
    model
        Or the path of its file.
    out
        The folder for ``hypotheses.txt`` and a TextGrid for each utterance.
    only
        The utterances to decode: their ids, or a file with one id a line.
    loop
        "uniform", "unigram", "bigram" or "raw-bigram", from the training labels.
    weight, penalty
        The factor on the loop's log-probabilities, and the nats charged for each phone.
        Like ``loop``, they default to the model's own.
    jobs
        Threads. By default one for each core.
    """
    model, corpus = read_model(model), read_corpus(corpus, only=only)
    check_decoding_folder(out, corpus.by_id)
    decoder = phone_decoder(model, choose_search(model, loop, weight, penalty))
    with start_workers(jobs) as workers:
        decoding = decode_corpus(model, corpus, decoder, "phones", workers)
    report_skips(decoding.skipped)
    if out is not None:
        write_decoding(out, decoding)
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

    def decoder(frames: Array, duration: float) -> Hypothesis | None:
        if (route := best_route(model.hmms, graph, frames)) is None:
            return None
        tier = route.phone_tier(loop.phones, model.phones, model.front_end.step, duration)
        tokens = tuple(token.label for token in tier if not is_silence(token.label))
        return Hypothesis(tokens, {"phones": tier}, duration)

    return decoder


def decode_corpus(
    model: AcousticModel, corpus: Corpus, decoder: Decoder, unit: str, workers: Workers
) -> Decoding:
    """Run a decoder over every utterance, and account for those that fail."""

    def hear(utterance: Utterance) -> Hypothesis:
        static, duration = model.front_end.extract(utterance)
        if (hypothesis := decoder(model.front_end.transform(static), duration)) is None:
            raise InputError(
                f"{utterance.id} lasts {duration:.3f} s, too short to hold any {unit}. "
                "Check the recording."
            )
        return hypothesis

    heard, skipped = for_each(
        hear, corpus, workers, "Decoding", "utterances that cannot be decoded"
    )
    check_some_left(len(heard), corpus, skipped)
    known = set(model.record.utterances)
    return Decoding(
        hypotheses=heard,
        unit=unit,
        step=model.front_end.step,
        failed=tuple(u.id for u in corpus if u.id not in heard and u.audio),
        trained_on=tuple(k for k, h in heard.items() if identify(corpus[k], h.duration) in known),
        training_prompts=model.record.prompts,
        skipped=tuple(skipped),
    )
