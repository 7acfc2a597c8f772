"""Adaptation of whole models to simulated speakers."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import artic
from artic.core.errors import InputError
from artic.models.adapt.adapting import adapt
from artic.models.adapt.steps import STEPS
from artic.models.examples import at_most

ADAPT, TEST = slice(20), slice(20, None)


def accuracy(model, corpus, only):
    return artic.score(corpus, artic.decode(model, corpus, only=only)).frame_accuracy


def without(corpus, *parts):
    gone = dict.fromkeys(parts)
    return replace(corpus, utterances=tuple(replace(u, **gone) for u in corpus))


@pytest.mark.parametrize(
    ("kind", "method"),
    [("hmm", step) for step in STEPS]
    + [(kind, None) for kind in ("triphone", "sat", "dbn-a", "dbn-a2", "dbn-a3")],
)
def test_every_method_and_kind_gains(kind, method, typical, clinic, ids):
    model, test = typical(kind), ids("small", part=TEST)
    adapted = adapt(model, clinic, only=ids("small", part=ADAPT), method=method)
    assert accuracy(adapted, clinic, test) > accuracy(model, clinic, test) + 0.03


def test_one_utterance_does_no_harm(typical, clinic, ids, simulated):
    adapted = adapt(typical(), simulated, only=[simulated.utterances[0].id])
    test = list(simulated.by_id)[30:]
    assert accuracy(adapted, simulated, test) > accuracy(typical(), simulated, test) - 0.01


def test_a_speaker_adaptive_model_keeps_its_second_pass_until_it_knows_enough(typical, clinic, ids):
    model, test = typical("sat"), ids("small", part=TEST)
    adapted = adapt(model, clinic, only=ids("small", part=slice(1)) + ids("slow"))
    assert adapted.for_speaker("slow").canonical is None
    assert adapted.for_speaker("small").canonical is model.canonical
    assert accuracy(adapted, clinic, test) > accuracy(model, clinic, test) - 0.02


def test_each_speaker_gets_the_version_they_would_get_alone(typical, clinic, ids, tmp_path):
    adapt(typical(), clinic, tmp_path / "both.h5", only=ids("small", "slow", part=ADAPT))
    for speaker in ("small", "slow"):
        alone = adapt(typical(), clinic, only=ids(speaker, part=ADAPT))
        first, second = (
            artic.decode(model, clinic, only=ids(speaker, part=TEST))
            for model in (alone, tmp_path / "both.h5")
        )
        assert first.hypotheses == second.hypotheses


def test_a_stranger_gets_their_severity_group_or_else_the_shared_version(typical, clinic, ids):
    model = adapt(typical(), clinic, only=ids("small", "slow", part=ADAPT), by="severity")
    assert model.for_speaker("new", "severe") is model.for_speaker("slow", "severe") is not model
    assert model.for_speaker("new", "moderate") is model.for_speaker("new") is model
    assert not adapt(typical(), clinic, only=ids("small", "slow", part=ADAPT), by="all").voices


def test_adapting_again_keeps_the_other_speakers(typical, clinic, ids):
    both = adapt(typical(), clinic, only=ids("small", "slow", part=slice(10)))
    again = adapt(both, without(clinic, "labels"), only=ids("slow", part=slice(10, 20)))
    assert again.voices["small"] is both.voices["small"]
    assert again.voices["slow"].stretch == pytest.approx(both.voices["slow"].stretch, abs=0.21)
    test = ids("slow", part=TEST)
    assert accuracy(again, clinic, test) > accuracy(typical(), clinic, test)


def test_a_speaker_who_was_adapted_to_alone_is_kept_too(typical, clinic, ids):
    first = adapt(typical(), clinic, only=ids("small", part=slice(10)))
    second = adapt(first, clinic, only=ids("slow", part=slice(10)))
    before, after = (artic.decode(m, clinic, only=ids("small", part=TEST)) for m in (first, second))
    assert after.hypotheses == before.hypotheses


def test_a_first_pass_names_the_words_that_it_cannot_hear(typical, clinic, ids, tmp_path):
    (words := tmp_path / "words.txt").write_text("see\nxyzzy\n")
    options = {"first_pass": True, "grammar": words, "lexicon": clinic.root / "lexicon.txt"}
    adapted = adapt(typical(), clinic, only=ids("small", part=slice(2)), method="map", **options)
    assert any("xyzzy" in skip.detail for skip in adapted.record.skipped)


def test_the_frame_step_follows_the_rate_unless_given(typical, clinic, ids):
    model = adapt(typical(), clinic, only=ids("typical", "slow"), method="pace")
    assert model.for_speaker("typical").front_end.step == pytest.approx(0.01, abs=0.0011)
    assert model.for_speaker("slow").front_end.step > 0.014
    given = adapt(typical(), clinic, only=ids("slow"), step=0.015)
    assert given.front_end.step == pytest.approx(0.015)


def test_transcripts_or_a_first_pass_can_stand_in_for_labels(typical, clinic, ids):
    some, test = ids("small", part=ADAPT), ids("small", part=TEST)
    before = accuracy(typical(), clinic, test)
    assert accuracy(adapt(typical(), without(clinic, "labels"), only=some), clinic, test) > before
    blind = adapt(typical(), without(clinic, "labels", "transcript"), only=some, first_pass=True)
    assert accuracy(blind, clinic, test) > before


def test_silent_audio_is_refused(typical, clinic, ids, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(32_000), 16_000)
    shutil.copy(clinic.utterances[0].transcript.path, tmp_path / "quiet.txt")
    with pytest.raises(InputError, match="silent"):
        adapt(typical(), tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mlr"}, "must be one of pace, cmllr"),
        ({"method": ""}, "must be one of"),
        ({"by": "age"}, "speaker, severity, all"),
        ({"step": 15}, "between 0.005 and 0.05"),
        ({"lm": "words.arpa"}, "--first-pass"),
    ],
)
def test_bad_options_are_named(options, message, typical, clinic):
    with pytest.raises(InputError, match=message):
        adapt(typical(), clinic, **options)


def test_the_command_writes_a_new_model_and_spares_the_old(typical, clinic, run_artic, tmp_path):
    old, new = tmp_path / "old.h5", tmp_path / "new.h5"
    artic.write_model(old, typical())
    done = run_artic("adapt", old, clinic.root, "--out", new, "--method", "MLLR, map")
    assert "slow, small, typical" in done.stdout
    assert set(artic.read_model(new).voices) == {"slow", "small", "typical"}
    assert "is an input" in run_artic("adapt", old, clinic.root, "--out", old, status=1).stderr


def test_a_sample_of_a_new_speaker_serves_the_first_pass(typical, clinic, ids, monkeypatch):
    model, own = typical("sat"), ids("small")
    whole, sample = accuracy(model, clinic, own), at_most(clinic.select(own), 40)
    assert sum(u.read_audio().duration for u in sample) == pytest.approx(40, rel=0.2)
    monkeypatch.setattr("artic.models.decoding._AMPLE_SECONDS", 40)
    assert accuracy(model, clinic, own) == pytest.approx(whole, abs=0.04)
    assert whole > accuracy(replace(model, canonical=None), clinic, own) + 0.04
