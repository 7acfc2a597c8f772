"""Words from audio, through the public calls and the commands."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import artic
from artic import InputError
from artic.analysis.tuning import tune
from artic.core.workers import Workers
from artic.ema_io.textgrid import parse_labels
from artic.experiments.cascade import run_cascade
from artic.experiments.word_material import read_material
from artic.language.bigram import fit_bigram
from artic.language.grammar import list_grammar
from artic.language.lexicon import write_lexicon


def test_from_transcripts_to_a_score_by_commands(
    model, corpus, lexicon, held_out, tmp_path, run_artic
):
    artic.write_model(tmp_path / "m.h5", model)
    write_lexicon(tmp_path / "lexicon.txt", lexicon)
    (tmp_path / "test").write_text("\n".join(held_out))
    run_artic("train-lm", corpus.root, "--out", "lm.arpa", cwd=tmp_path)
    options = "--list", "test", "--lexicon", "lexicon.txt", "--lm", "lm.arpa", "--out", "heard"
    run_artic("decode", "m.h5", corpus.root, *options, cwd=tmp_path)
    totals = json.loads(run_artic("score", corpus.root, "heard", "--json", cwd=tmp_path).stdout)
    assert (totals["unit"], totals["n_utterances"]) == ("words", len(held_out))
    assert totals["error_rate"] < 0.15
    assert sum(kind["n"] for kind in totals["kinds"].values()) == totals["n"]
    grid = tmp_path / "heard" / f"{held_out[2]}.TextGrid"
    tiers = parse_labels(grid, grid.read_text()).tiers
    for word in filter(lambda word: word.label, tiers["words"]):
        inside = [p.label for p in tiers["phones"] if word.start <= p.start < word.end]
        assert tuple(phone for phone in inside if phone != "sil") in lexicon[word.label]


def test_decoding_reads_nothing_but_audio(triphones, corpus, lexicon, held_out, tmp_path):
    for name in held_out:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(corpus[name].audio.path, tmp_path / f"{name}.wav")
    full = artic.decode(triphones, corpus, only=held_out, lexicon=lexicon, jobs=1)
    assert artic.decode(triphones, tmp_path, lexicon=lexicon, jobs=2).hypotheses == full.hypotheses


def test_a_word_list_gives_one_word_each(model, corpus, lexicon, held_out):
    grammar = list_grammar(zip(lexicon.pronunciations))
    heard = artic.decode(model, corpus, only=held_out, lexicon=lexicon, grammar=grammar)
    assert {len(hypothesis.tokens) for hypothesis in heard.hypotheses.values()} == {1}


def test_words_that_cannot_be_said_are_counted(model, corpus, lexicon, held_out):
    lm = fit_bigram([["zebra", "yak", "<unk>"]], lexicon.pronunciations)
    heard = artic.decode(model, corpus, only=held_out[:1], lexicon=lexicon, lm=lm)
    assert [(skip.count, "yak, zebra" in skip.detail) for skip in heard.skipped] == [(2, True)]
    with pytest.raises(InputError, match="lacks these words of the bigram: yak"):
        artic.decode(model, corpus, lexicon=lexicon, lm=fit_bigram([["yak"]]))
    with pytest.raises(InputError, match=r"allows no sentence.*yak"):
        artic.decode(model, corpus, lexicon=lexicon, grammar=list_grammar([["see", "yak"]]))


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), ("# none\n\n", "holds no words")])
def test_an_empty_lexicon(model, corpus, tmp_path, text, message):
    (tmp_path / "lexicon.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        artic.decode(model, corpus, lexicon=tmp_path / "lexicon.txt")


@pytest.mark.parametrize("level", [0, 0.002])
def test_silent_audio_has_no_words_even_with_a_word_list(model, lexicon, tmp_path, level):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, level, 32000), 16000)
    grammar = list_grammar(zip(lexicon.pronunciations))
    heard = artic.decode(model, tmp_path, tmp_path / "out", lexicon=lexicon, grammar=grammar)
    assert (tmp_path / "out/hypotheses.txt").read_text() == "a\n"
    assert "without speech" in heard.skipped[0].reason


def test_tuning_agrees_with_decoding_and_is_kept(model, corpus, lexicon, held_out, tmp_path):
    grid = {"weights": [5], "penalties": [-150, 0, 1000]}
    found = tune(model, corpus, tmp_path / "t.h5", lexicon=lexicon, **grid)
    assert found.skipped[0].count == len(corpus) - len(held_out)
    assert (found.weight, found.penalty) == (5, 0)
    for (weight, penalty), rate in found.error_rates.items():
        heard = artic.decode(
            model, corpus, only=held_out, lexicon=lexicon, weight=weight, penalty=penalty
        )
        assert artic.score(corpus, heard).error_rate == rate
    assert artic.read_model(tmp_path / "t.h5").search.word_weight == 5
    with pytest.raises(InputError, match="Hold some out"):
        tune(model, corpus, only=corpus.by_id.keys() - held_out, lexicon=lexicon)


@pytest.mark.parametrize("new_prompts", [False, True])
def test_divisions_do_not_leak(corpus, lexicon, new_prompts):
    material = read_material(corpus, lexicon, Workers(), new_prompts=new_prompts)
    speaker = material.targets()[0]
    folds = material.own_folds(speaker, 3)
    assert sorted(name for fold in folds for name in fold.test) == [
        u.id for u in corpus if u.speaker == speaker
    ]
    for division in (material.divide(speaker), *folds):
        assert speaker not in {corpus[name].speaker for name in division.train}
        assert not {*division.adapt} & {*division.test}
        seen = {corpus[name].read_text() for name in division.train + division.adapt}
        assert seen.isdisjoint(corpus[name].read_text() for name in division.test) == new_prompts


def test_the_cascade(corpus, lexicon, tmp_path):
    speaker = corpus.utterances[0].speaker
    run_cascade(corpus, tmp_path, lexicon=lexicon, speakers=[speaker], folds=2, new_prompts=True)
    results = json.loads((tmp_path / "results.json").read_text())
    systems = results["adapted"]["systems"]
    assert len(systems) == 6
    assert len({totals["n"] for totals in systems.values()}) == 1
    assert {totals["n_prompts_seen"] for totals in systems.values()} == {0}
    assert systems["+ MAP"]["error_rate"] <= systems["independent"]["error_rate"]
    assert results["dependent"]["systems"]["dependent"]["n_utterances"] == len(corpus) / 2
    for found in results["adapted"]["contrasts"]:
        gap = systems[found["before"]]["error_rate"] - systems[found["after"]]["error_rate"]
        assert found["reduction"] == pytest.approx(gap)
    assert "0% of the test prompts" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "{0} See.\n{1} sea\n",
        "see ({0})\nsea ({1})\n",
        "Results\ntext;Hypothesis;utterance_id\nsee;See!;{0}.wav\nshe;sea;{1}.wav\n",
        'id,text,checked\n{0},"see,",yes\n{1},sea,yes\n',
    ],
)
def test_another_recognisers_transcripts(corpus, tmp_path, text):
    (tmp_path / "heard.csv").write_text(text.format(*corpus.by_id))
    score = artic.score(corpus, tmp_path / "heard.csv")
    assert (score.unit, score.confusions) == ("words", {("see", "see"): 1, ("she", "sea"): 1})
