from dataclasses import replace

import numpy as np
import pytest
from planting import write_ag501

import artic
from artic import sessions
from artic.core.errors import InputError

HEADER = "id,sensor,start,end,reason\n"


@pytest.fixture
def faulty(copy):
    sweep = artic.read_recording(copy / "anna/s3.pos")
    positions = sweep.positions.copy()
    positions[100, 0] += 6
    positions[150:190, 1] = positions[150, 1]
    write_ag501(copy / "anna/s3.pos", replace(sweep, positions=positions))
    return copy


def clean(corpus, out, **options):
    result = sessions.clean_corpus(corpus, out, only=["anna/s3"], max_gap=0, jobs=1, **options)
    return result.corpus["anna/s3"].read_recording(), result


def test_unedited_flags_clean_as_none_do(faulty, tmp_path):
    sessions.check_corpus(faulty, tmp_path / "check", jobs=1)
    usual, _ = clean(faulty, tmp_path / "a")
    listed, result = clean(faulty, tmp_path / "b", flags=tmp_path / "check" / "flags.csv")
    assert usual.missing[100, 0]
    np.testing.assert_array_equal(listed.positions, usual.positions)
    assert not result.skipped


def test_only_the_listed_spans_are_masked(faulty, tmp_path, run_artic):
    rows = [
        "Reviewed",
        "Sensor;ID;Start;End;Reason",
        "3;ANNA/s3;0,2;0,3;cough",
        ";;;;",
        "ch2;anna/s3;1;;",
        "1;anna/s3;0;9;displaced",
    ]
    (path := tmp_path / "edited.csv").write_text("\r\n".join(rows), "utf-16")
    done = run_artic("clean", faulty, "--out", tmp_path / "a", "--flags", path, "--max-gap", 0)
    missing = artic.read_recording(tmp_path / "a/anna/s3.h5").missing[:, :12]
    expected = np.zeros_like(missing)
    expected[50:75, 2] = expected[250:, 1] = True
    np.testing.assert_array_equal(missing, expected)
    n_found = len(clean(faulty, tmp_path / "b")[1].flags)
    assert f"which stay in the data: {n_found}\n  anna/s3" in done.stderr


def test_flags_edited_in_the_result_are_not_replaced(faulty, tmp_path):
    clean(faulty, tmp_path / "a")
    (path := tmp_path / "a" / "flags.csv").write_text(text := f"{HEADER}anna/s3,,0.1,0.1,\n")
    assert clean(faulty, tmp_path / "a", flags=path)[0].missing[25].all()
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("anna/s99,1,0,1,", "line 2.*no utterance"),
        ("anna/s3,1,2,1,", "in that order"),
        ("anna/s3,1,nan,1,", "in that order"),
        ("anna/s3,1,0", "cells are missing"),
        ("anna/s3,tonge,0,1,", "'tonge' in anna/s3"),
        ("anna/s3,1,200,300,", "times are seconds"),
    ],
)
def test_a_slip_in_the_flags_is_named(row, cause, raw, tmp_path):
    (tmp_path / "edited.csv").write_text(HEADER + row)
    with pytest.raises(InputError, match=cause):
        clean(raw, tmp_path / "a", flags=tmp_path / "edited.csv")
