"""The beam search, against the engine's Viterbi and against trying every sentence."""

import pickle
from dataclasses import replace
from itertools import product
from math import inf, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artic.language.bigram import Bigram, fit_bigram
from artic.language.lexicon import Lexicon
from artic.language.transcript_graph import Liberties, transcript_graph
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Topology
from artic.models.engine.inference import Batch, viterbi
from artic.models.words import beam, merging
from artic.models.words.decoder import WordDecoder, WordSearch

EXACT = WordSearch(weight=9.0, penalty=-4.0, beam=inf, inner_pause=inf, noise=inf)


def frames_of(model, utterance):
    return model.front_end.transform(model.front_end.extract(utterance).static)


def search(decoder, frames, hmms=None):
    hmms = hmms or decoder.model.hmms
    return decoder.find(hmms, lambda: decoder.beam_search.score(hmms, frames), len(frames))


def random_bigram(rng, words):
    n = len(words) + 1
    previous, following = np.nonzero(rng.random((n, n)) < 0.5)
    listed = -12 * rng.random(len(previous))
    return Bigram(words, -4 * rng.random(n), rng.normal(size=n), previous, following, listed)


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), tied=st.booleans())
def test_an_open_beam_equals_viterbi(model, triphones, corpus, lexicon, seed, tied):
    rng, model = np.random.default_rng(seed), triphones if tied else model
    bigram = random_bigram(rng, tuple(lexicon.pronunciations))
    decoder = WordDecoder(model, lexicon, bigram, replace(EXACT, inner_pause=20.0))
    frames = frames_of(model, corpus.utterances[seed % len(corpus)])
    graph = compile_graph(decoder.spelling.weighted(EXACT.weight, EXACT.penalty), model.hmms)
    expected, found = viterbi(model.hmms, Batch(graph, frames)), search(decoder, frames)
    assert found.log_score == pytest.approx(expected.log_scores[0], abs=0.05)
    assert found.route.bounds[:-1].tolist() == np.flatnonzero(expected.entered).tolist()


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), tied=st.booleans())
def test_an_open_beam_finds_the_best_of_all_sentences(model, triphones, corpus, seed, tied):
    rng, model = np.random.default_rng(seed), triphones if tied else model
    ways = {
        "she": (("sh", "iy"), ("s", "iy")),
        "sheep": (("sh", "iy", "p"),),
        "ship": (("sh", "ih", "p"), ("s", "ih", "p")),
    }
    lexicon, bigram = Lexicon(ways), random_bigram(rng, tuple(ways))
    frames = frames_of(model, corpus.utterances[15 + seed % 25])
    frames = frames[rng.integers(20, len(frames) - 90) :][:69:3]  # Too few for four words.
    numbered, scores = lexicon.numbered(model.phones), {}
    for sentence in (each for n in range(4) for each in product(ways, repeat=n)):
        variants = [numbered[word] for word in sentence]
        phones = transcript_graph(variants, model.silence, Liberties(0.0, inf, inf)).phones
        sound = viterbi(model.hmms, Batch(compile_graph(phones, model.hmms), frames)).log_scores[0]
        language = EXACT.weight * bigram.log_probability(sentence) - EXACT.penalty * len(sentence)
        scores[sentence] = sound + language
    decoder = WordDecoder(model, lexicon, bigram, EXACT)
    assert search(decoder, frames).log_score == pytest.approx(max(scores.values()), abs=0.05)
    assert scores[decoder(frames, 0.23).tokens] == pytest.approx(max(scores.values()), abs=0.05)


@pytest.mark.parametrize("size", [7, 100])
def test_compiling_in_parts_changes_nothing(triphones, lexicon, monkeypatch, size):
    bigram = random_bigram(np.random.default_rng(size), tuple(lexicon.pronunciations)[:6])
    phones = WordDecoder(triphones, lexicon, bigram).spelling.weighted(9.0, 1.0)
    monkeypatch.setattr(merging, "_PART", 10**9)
    whole = merging.compile_merged(phones, triphones.hmms)
    monkeypatch.setattr(merging, "_PART", size)
    np.testing.assert_equal(vars(merging.compile_merged(phones, triphones.hmms)), vars(whole))


def test_memory_does_not_grow_with_the_speakers(model, corpus, lexicon, monkeypatch):
    monkeypatch.setattr(beam, "_KEPT_ARCS", 0)
    decoder = WordDecoder(model, lexicon, fit_bigram([], lexicon.pronunciations), EXACT)
    graph = compile_graph(decoder.spelling.weighted(EXACT.weight, EXACT.penalty), model.hmms)
    frames, sizes = frames_of(model, corpus.utterances[0]), []
    for stay in (0.2, 0.5, 0.2, 0.8, 0.9, 0.5):
        topologies = tuple(
            Topology(np.where(t.probabilities > 0, stay, 0.0)) for t in model.hmms.topologies
        )
        own = replace(model.hmms, topologies=topologies)
        expected = viterbi(own, Batch(graph, frames)).log_scores[0]
        assert search(decoder, frames, own).log_score == pytest.approx(expected, abs=0.05)
        sizes.append(len(pickle.dumps(decoder.beam_search)))
    assert sizes[-1] == pytest.approx(sizes[1], rel=0.01)


def test_a_variant_pays_its_weight(model, corpus, lexicon):
    frames, bigram = frames_of(model, corpus.utterances[0]), fit_bigram([["see"]])
    plain, weighted = (
        search(WordDecoder(model, replace(lexicon, weights={"see": (w,)}), bigram, EXACT), frames)
        for w in (1.0, 0.5)
    )
    assert weighted.log_score - plain.log_score == pytest.approx(EXACT.weight * log(0.5), abs=0.01)


def test_long_audio_is_unchanged_by_sweeping_the_trail(model, corpus, lexicon, monkeypatch):
    frames = np.vstack([frames_of(model, utterance) for utterance in corpus.utterances[15:30]])
    decoder = WordDecoder(model, lexicon, fit_bigram([], lexicon.pronunciations), EXACT)
    monkeypatch.setattr(beam, "_TRAIL_ROWS", 2**22)
    roomy = search(decoder, frames)
    monkeypatch.setattr(beam, "_TRAIL_ROWS", 2)
    monkeypatch.setattr(beam, "_BLOCK_CELLS", 1)
    cramped = search(decoder, frames)
    assert np.array_equal(cramped.route.arcs, roomy.route.arcs)
    assert np.array_equal(cramped.route.bounds, roomy.route.bounds)


def test_a_narrow_beam_follows_fewer_nodes_and_still_ends(model, corpus, lexicon):
    frames = frames_of(model, corpus.utterances[20])
    exact = WordDecoder(model, lexicon, fit_bigram([], lexicon.pronunciations), EXACT)
    wide, narrow, tiny = (
        search(exact.changed(search=replace(EXACT, beam=width, max_active=most)), frames)
        for width, most in ((inf, 1), (300, 40), (1, 1))
    )
    assert narrow.n_active < wide.n_active / 3
    assert narrow.log_score == pytest.approx(wide.log_score, abs=0.05)
    assert -inf < tiny.log_score <= wide.log_score + 0.05


def test_twenty_thousand_words(model, corpus, lexicon):
    rng = np.random.default_rng(0)
    phones = rng.choice(lexicon.phones, (20_000, 7)).tolist()
    many = Lexicon(
        {f"w{n}": (tuple(way),) for n, way in enumerate(phones)} | lexicon.pronunciations
    )
    decoder = WordDecoder(model, many, fit_bigram([], many.pronunciations), WordSearch(10.0))
    utterance = corpus.utterances[20]
    assert " ".join(decoder(frames_of(model, utterance), 3.0).tokens) == utterance.read_text()
