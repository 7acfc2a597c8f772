import re
import shutil

import pytest

import artic


@pytest.fixture
def relabel(simulated, simulated_lists, trained, tmp_path):
    """Return a function that scores one decoding against labels with changed phones."""
    copy = shutil.copytree(
        simulated.root, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pos")
    )
    artic.decode(trained("hmm"), copy, tmp_path / "out", only=simulated_lists[1])

    def score(pattern, change):
        for path in copy.glob("*/*.lab"):
            path.write_text(re.sub(pattern, change, path.read_text(), flags=re.MULTILINE))
        return artic.score(copy, tmp_path / "out")

    return score


def test_capitals_and_stress_marks_score_the_same(relabel):
    plain = relabel("^$", "").totals()
    assert relabel("[a-z]+$", lambda m: m[0].upper() + "1" * (m[0][0] in "aeiou")).totals() == plain


def test_a_phone_that_was_never_trained_is_named_and_another_alphabet_refused(relabel):
    assert [skip.detail for skip in relabel(" s$", " click").skipped] == ["click"]
    with pytest.raises(artic.InputError, match="other phones"):
        relabel("[a-z]+$", r"x\g<0>")


def test_a_decoding_is_never_written_among_the_labels(simulated, trained):
    with pytest.raises(artic.InputError, match="read as its labels"):
        artic.decode(trained("hmm"), simulated, simulated.root)
