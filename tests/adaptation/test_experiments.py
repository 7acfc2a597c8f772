"""The experiments on adaptation, on simulated speakers."""

import json

import pytest

from artic.core.errors import InputError
from artic.experiments.dependence import compare_dependence
from artic.experiments.severity import compare_severity_adaptation
from artic.models.words.task import choose_word_search


def test_dependence_tests_every_system_on_the_same_unseen_utterances(clinic, run_artic, tmp_path):
    options = ["--speakers", "small", "--gaussians", "1,2", "--amounts", "8", "--weight", "8"]
    lexicon = clinic.root / "lexicon.txt"
    run_artic(
        "experiment", "dependence", clinic.root, "--out", tmp_path, "--lexicon", lexicon, *options
    )
    systems = json.loads((tmp_path / "results.json").read_text())["systems"]
    assert len(systems) == 8
    assert len({totals["n"] for totals in systems.values()}) == 1
    assert not any(totals["n_trained_on"] for totals in systems.values())
    errors = {name: totals["error_rate"] for name, totals in systems.items()}
    assert errors["adapted, 2 Gaussians"] < errors["independent, 2 Gaussians"]
    assert (
        errors["adapted, 2 Gaussians, 8 utterances"]
        < errors["dependent, 2 Gaussians, 8 utterances"]
    )
    assert "<img" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_dependence_decodes_as_decode_does_and_says_what_it_is_given(clinic, typical):
    options = {"lexicon": clinic.root / "lexicon.txt", "speakers": ["small"], "gaussians": [1]}
    outcome = compare_dependence(clinic, amounts=[500], **options)
    assert outcome.results["weight"] == choose_word_search(typical()).weight
    assert all(text in outcome.html for text in ("is simulated", "small: 500 &gt; 19"))


def test_severity_adaptation_helps_without_any_shared_prompt(clinic):
    options = {"lexicon": clinic.root / "lexicon.txt", "model": "hmm", "new_prompts": True}
    systems = compare_severity_adaptation(clinic, **options).results["systems"]
    assert len(systems) == 6
    assert not any(t["n_prompts_seen"] or t["n_trained_on"] for t in systems.values())
    assert set(systems["control-trained"]["severities"]) == {"mild", "severe"}
    assert (
        systems["control-trained + MLLR"]["error_rate"] < systems["control-trained"]["error_rate"]
    )


def test_a_corpus_that_cannot_serve_is_explained(clinic, simulated):
    lexicon = clinic.root / "lexicon.txt"
    with pytest.raises(InputError, match="has one speaker"):
        compare_dependence(simulated, lexicon=lexicon)
    with pytest.raises(InputError, match="no severity"):
        compare_severity_adaptation(simulated, lexicon=lexicon)
    with pytest.raises(InputError, match="alone in their group"):
        compare_severity_adaptation(clinic, lexicon=lexicon, others_only=True)
