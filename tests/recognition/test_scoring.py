from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm, ttest_rel

import artic
from artic.analysis.scores import Score, UtteranceScore, align_tokens
from artic.analysis.significance import matched_pairs, ratio_interval
from artic.core.labels import Interval
from artic.language.phone_loop import LOOPS, count_pairs, loop_probabilities
from artic.models.hypotheses import Decoding, Hypothesis, write_decoding

tokens = st.lists(st.sampled_from(["a", "b", "ab"]), max_size=7).map(tuple)


@cache
def distance(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(
        distance(a[1:], b[1:]) + (a[0] != b[0]), distance(a[1:], b) + 1, distance(a, b[1:]) + 1
    )


@given(tokens, tokens)
def test_an_alignment_keeps_both_sequences_and_has_the_fewest_errors(said, heard):
    pairs = align_tokens(said, heard)
    assert [tuple(pair[side] for pair in pairs if pair[side]) for side in (0, 1)] == [said, heard]
    assert sum(a != b for a, b in pairs) == distance(said, heard)


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for name in ("one take", "two"):
        soundfile.write(folder / f"{name}.wav", np.zeros(16_000), 16_000)
        (folder / f"{name}.lab").write_text(
            "0 0.2 pau\n0.2 0.4 k\n0.4 0.6 ae\n0.6 0.8 t\n0.8 1 s\n"
        )
    return folder


def heard(*rows):
    tier = tuple(Interval(*row) for row in rows)
    return Hypothesis(tuple(row[2] for row in rows if row[2] != "sil"), {"phones": tier}, 1.0)


def test_counts_equal_those_made_by_hand_through_the_files(corpus, tmp_path):
    hypothesis = heard(
        (0, 0.1, "sil"),
        (0.1, 0.2, "h"),
        (0.2, 0.4, "k"),
        (0.4, 0.6, "ae"),
        (0.6, 0.8, "d"),
        (0.8, 1, "s"),
    )
    write_decoding(tmp_path / "out", Decoding({"one take": hypothesis}, "phones"))
    totals = artic.score(corpus, tmp_path / "out").to_dict()
    assert [totals[name] for name in ("n", "substitutions", "deletions", "insertions")] == [
        4,
        1,
        0,
        1,
    ]
    assert (totals["error_rate"], totals["correct"], totals["frame_accuracy"]) == (0.5, 0.75, 0.7)
    assert {"reference": "t", "hypothesis": "d", "count": 1} in totals["confusions"]


def test_what_could_not_be_decoded_counts_as_wrong(corpus):
    right = heard(
        (0, 0.2, "sil"), (0.2, 0.4, "k"), (0.4, 0.6, "ae"), (0.6, 0.8, "t"), (0.8, 1, "s")
    )
    result = artic.score(corpus, Decoding({"two": right}, "phones", failed=("one take",)))
    assert (result.error_rate, result.frame_accuracy, len(result.skipped)) == (0.5, 0.5, 1)


def test_scoring_the_training_set_says_so(trained, simulated, simulated_lists):
    only = [*simulated_lists[0][:3], simulated_lists[1][0]]
    text = artic.score(
        simulated, artic.decode(trained("hmm"), simulated, only=only)
    ).describe_overlap()
    assert "3 of 4" in text
    assert "trained on 3" in text


def test_the_interval_matches_the_binomial_closed_form():
    counts = np.random.default_rng(0).binomial(10, 0.3, 2000)
    margin = 1.96 * np.sqrt(0.3 * 0.7 / 20_000)
    expected = counts.mean() / 10 + np.array([-margin, margin])
    np.testing.assert_allclose(ratio_interval(counts, np.full(2000, 10)), expected, atol=0.001)


def test_matched_pairs_is_the_normal_tail_of_the_paired_statistic():
    first, second = np.random.default_rng(1).poisson([[2.0], [2.3]], (2, 200))
    expected = 2 * norm.sf(abs(ttest_rel(first, second).statistic))
    assert matched_pairs(first, second) == pytest.approx(expected)


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1),
    st.sampled_from(LOOPS),
)
def test_every_loop_is_a_distribution(sequences, loop):
    probabilities = loop_probabilities(count_pairs(sequences, 4), loop)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert loop == "raw-bigram" or (probabilities.ravel()[:-1] > 0).all()


def test_the_bigram_is_witten_bell():
    counts = count_pairs([[0, 1], [0, 1], [0, 0]], 2)
    unigram = np.array([5, 3, 4]) / 12
    np.testing.assert_allclose(
        loop_probabilities(counts, "bigram")[0], ([1, 2, 1] + 3 * unigram) / 7
    )


def test_a_second_microphone_does_not_narrow_the_intervals(trained, simulated, simulated_lists):
    once = simulated.select(simulated_lists[1])
    twice = replace(once, utterances=(*once, *(replace(u, id=f"{u.id}b") for u in once)))
    first, second = (
        artic.score(c, artic.decode(trained("hmm"), c)).totals() for c in (once, twice)
    )
    assert second["n"] == 2 * first["n"]
    for name in ("error_rate_interval", "frame_accuracy_interval"):
        assert second[name] == pytest.approx(first[name])


@pytest.mark.parametrize(
    "text",
    [
        "{},see sea,0.9\n{},see,0.8\n",
        "{}\tsee\tann\n{}\tsea\t\n",
        "{}; see; sea\n{}; she; sea\n",
        "{} see sea\tnoisy\n{} see\n",
    ],
)
def test_a_column_without_a_heading_is_not_taken_for_words(corpus, tmp_path, text):
    (tmp_path / "heard.csv").write_text(text.format(*(corpus := artic.read_corpus(corpus)).by_id))
    with pytest.raises(artic.InputError, match="line 1: several columns follow the id"):
        artic.score(corpus, tmp_path / "heard.csv")


def test_no_errors_in_a_few_takes_do_not_prove_that_there_are_none():
    takes = tuple(UtteranceScore(str(i), "ann", (("a", "a"),), 5, 5) for i in range(10))
    totals, exact = Score("words", takes).totals(), binomtest(0, 10).proportion_ci().high
    assert totals["error_rate_interval"] == pytest.approx((0, exact))
    assert totals["frame_accuracy_interval"] == pytest.approx((1 - exact, 1))
