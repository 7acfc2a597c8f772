import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import textgrid
from planting import write_ag501

import artic
from artic import sessions
from artic.core.labels import Point
from artic.ema_io.textgrid import write_textgrid
from artic.kinematics.indices import spatiotemporal_index
from artic.kinematics.landmarks import Landmarks
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker

MARKS = list(Landmarks._fields)
OMEGA = 4 * np.pi


@pytest.fixture
def waves(tmp_path):
    """The lips close at 0.5, 1 and 1.5 s by 10 mm, and the tongue tip rises 40 ms later."""
    time = np.arange(2500) / 1000
    positions = np.zeros((2500, 3, 3))
    positions[:, 0] = np.outer(np.cos(OMEGA * time), [0.1, 0, 0]) + np.array([10, 0, 10])
    positions[:, 1] = positions[:, 0] + np.outer(5 * np.cos(OMEGA * time) - 20, [0, 0, 1])
    positions[:, 2] = np.outer(3 * np.cos(OMEGA * (time - 0.04)), [0, 0, 1]) - [20, 0, 0]
    positions[1480:1560, 1] = np.nan
    sweep = artic.Recording(positions, 1000, ("a", "b", "c"), orientations=np.ones_like(positions))
    write_ag501(tmp_path / "waves/w.pos", sweep)
    (tmp_path / "waves/session.toml").write_text('[sensors]\n1 = "UL"\n2 = "LL"\n3 = "TT"\n')
    rows = ["0 0.45 sil", "0.45 0.55 p", "0.55 0.6 t", "0.6 0.7 m", "0.7 0.95 =hm()"]
    rows += ["0.95 1.05 b", "1.05 1.45 sil", "1.45 1.55 b", "2.52 2.6 p"]
    (tmp_path / "waves/w.lab").write_text("\n".join(rows))
    return tmp_path / "waves"


def test_measurements_have_their_closed_forms_and_failures_their_reasons(waves, run_artic):
    run_artic("measure", waves, "--out", waves / "out.csv")
    table = pd.read_csv(waves / "out.csv").set_index("token")
    assert table.reason.dropna().to_dict() == {
        4: "nearest gesture lies outside the token",
        5: "no signal for this label",
        8: "missing data",
        9: "outside the recording",
    }
    p, t, lead = table.loc[2], table.loc[3], np.arcsin(0.2) / OMEGA
    assert (p.signal, t.signal, table.label[5], p.next) == (
        "lip_aperture",
        "tongue_tip",
        "'=hm()",
        "t",
    )
    expected = [0.25 + lead, 0.375, 0.5 - lead, 0.5, 0.5 + lead, 0.625, 0.75 - lead]
    assert p[MARKS].tolist() == pytest.approx(expected, abs=1.5e-3)
    assert (p.target, t.target_z) == pytest.approx((15, 3), abs=0.01)
    assert p.closing_peak_speed == pytest.approx(5 * OMEGA, rel=2e-3)
    assert p.opening_stiffness == pytest.approx(OMEGA / (1 + np.sqrt(0.96)), rel=5e-3)
    assert (t.lag_from, t.lag_maxc) == ("previous token", pytest.approx(0.04))
    assert t.lag_plateau == pytest.approx(0.04 - 2 * lead, abs=2e-3)


def test_lags_between_signals_and_curves(waves, tmp_path):
    signals = ["b=lip_aperture_z", "b=TT_z"]
    table = sessions.measure_corpus(waves, signals=signals, curves=tmp_path / "c.csv").table
    assert table.label.tolist() == ["b"] * 4
    assert (table.lag_from[1], table.lag_gons[1]) == ("lip_aperture_z", pytest.approx(0.04))
    assert pd.isna(table.lag_gons[3])
    curve = pd.read_csv(tmp_path / "c.csv").query("token == 6 and signal == 'TT_z'")
    np.testing.assert_allclose(curve.time, np.linspace(0.95, 1.05, 21))
    np.testing.assert_allclose(curve.value, 3 * np.cos(OMEGA * (curve.time - 0.04)), atol=1e-3)


def test_landmarks_corrected_in_praat_are_read_back_and_kept(waves, tmp_path):
    options = {"labels": "p, b", "signals": "lip_aperture"}
    grids = tmp_path / "grids"
    for _ in range(2):
        first = sessions.measure_corpus(waves, textgrids=grids, **options).table
    grid = textgrid.TextGrid.fromFile(grids / "w.TextGrid")
    assert [i.mark for i in grid.getFirst("missing data") if i.mark] == ["LL"]
    assert [i.mark for i in grid.getFirst("lip_aperture plateaus") if i.mark] == ["p", "b"]
    same = sessions.measure_corpus(waves, landmarks=grids, **options).table
    pd.testing.assert_frame_equal(
        same.head(2).drop(columns="reason"), first.head(2).drop(columns="reason")
    )
    points = grid.getFirst("lip_aperture landmarks").points
    points[0].time, points[13].mark = 0.25, "PVEL:6"
    grid.write(str(grids / "w.TextGrid"))
    edited = sessions.measure_corpus(waves, landmarks=grids, **options).table
    assert (edited.gons[0], edited.landmarks[0], edited.reason[1]) == (
        0.25,
        "edited",
        "PVEL repeated",
    )
    assert edited.closing_path[0] == pytest.approx(10, abs=0.01)
    with pytest.raises(artic.InputError, match="edited since"):
        sessions.measure_corpus(waves, textgrids=grids, **options)


def test_a_point_is_an_anchor_as_in_mview(real_data, tmp_path):
    shutil.copy(real_data("formats") / "ag501/ema2wav/0023.pos", tmp_path)
    write_textgrid(tmp_path / "0023.TextGrid", {}, 3.5, points={"clicks": (Point(1.64, "p"),)})
    [row] = sessions.measure_corpus(tmp_path, tier="clicks", signals="9_z").rows
    assert [row[name] for name in MARKS] == [1.536, 1.576, 1.612, 1.640, 1.664, 1.704, 1.748]
    assert (row["closing_path"], row["closing_stiffness"]) == pytest.approx(
        (9.314, 17.21), abs=1e-3
    )


def test_real_closures_are_found_without_naming_a_sensor(real_data):
    table = sessions.measure_corpus(real_data("mandarin_ema"), labels="b,p,m,t,d,k,g").table
    assert set(zip(table.signal, table.sensors, strict=True)) == {
        ("lip_aperture", "ch1 ch2"),
        ("tongue_tip", "ch7"),
        ("tongue_back", "ch5"),
    }
    assert (table.status == "ok").groupby(table.signal).mean().min() > 0.8


def test_raw_and_cleaned_folders_give_one_table(raw, tmp_path):
    options = {"signals": ["p,b,m=lip_aperture", "t,d=tongue_tip_degree"]}
    table = sessions.measure_corpus(raw, **options).table
    cleaned = sessions.clean_corpus(raw, tmp_path).corpus
    again = sessions.measure_corpus(cleaned, **options).table
    columns = ["id", "group", "token", "status", "maxc", "target"]
    pd.testing.assert_frame_equal(table[columns], again[columns], atol=0.02)
    stops = table[(table.label == "d") & (table.status == "ok")]
    assert len(stops) >= 6 and stops.target.abs().median() < 0.5
    assert set(stops.palate) == {"trace"} and set(table.group) == {"control"}


def test_a_palate_of_another_frame_is_refused_and_the_envelope_stands_in(tmp_path):
    write_session(tmp_path, n_utterances=6, texts=["top dish cat sad geese"])
    palate = tmp_path / "fsim0/palate.csv"
    (pd.read_csv(palate) - [0, 10]).to_csv(palate, index=False)
    with pytest.raises(artic.InputError, match="the tongue goes through it"):
        sessions.measure_corpus(tmp_path, signals="t=tongue_tip_degree")
    palate.unlink()
    table = sessions.measure_corpus(tmp_path, signals="t=tongue_tip_degree").table
    assert set(table.palate) == {"envelope"} and table.target.abs().max() < 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "P"}, "No token has the label P. The tier holds: .*b, m, p"),
        ({"signals": ["lip_aperture", "tung"]}, "no sensor 'tung' among UL, LL, TT"),
        ({"labels": "=hm()"}, "Name a signal"),
        ({"tier": "words"}, "no tier 'words'"),
        ({"jaw": "auto"}, "named as the jaw"),
        ({"anchor": "top"}, "anchor must be one of"),
    ],
)
def test_slips_are_named(waves, options, message):
    with pytest.raises(artic.InputError, match=message):
        sessions.measure_corpus(waves, **options)


def test_a_users_table_is_not_replaced(waves):
    (waves / "mine.csv").write_text("a,b\n")
    with pytest.raises(artic.InputError, match="artic did not write"):
        sessions.measure_corpus(waves, waves / "mine.csv")


@pytest.mark.parametrize("name", ["table.csv", "curves.csv", "signals/w.csv"])
def test_a_table_is_replaced_only_until_it_is_edited(waves, tmp_path, name):
    def run(signal):
        sessions.measure_corpus(
            waves, tmp_path / "table.csv", signals=signal, curves=tmp_path / "curves.csv"
        )
        sessions.derive_corpus(waves, tmp_path / "signals", signal)
        return (tmp_path / name).read_bytes()

    (tmp_path / "table.csv").touch()
    first, last = run("TT_z"), run("lip_aperture")
    assert first != last
    (tmp_path / name).write_bytes(edited := last[: last.rindex(b"\n", 0, -1) + 1])
    with pytest.raises(artic.InputError, match=f"edited since: {Path(name).name}"):
        run("lip_aperture")
    assert (tmp_path / name).read_bytes() == edited


def test_derived_signals(waves, tmp_path, run_artic):
    run_artic("derive", waves, "--out", tmp_path / "d", "--signal", "lip_aperture,tongue_tip")
    table = pd.read_csv(tmp_path / "d/w.csv")[100:1300]
    phase = OMEGA * table.time
    np.testing.assert_allclose(table.lip_aperture_velocity, 5 * OMEGA * np.sin(phase), atol=0.05)
    np.testing.assert_allclose(
        table.lip_aperture_acceleration, 5 * OMEGA**2 * np.cos(phase), atol=3
    )
    np.testing.assert_allclose(table.tongue_tip_speed, table.tongue_tip_velocity_z.abs(), atol=0.01)


def test_a_broken_sweep_leaves_no_earlier_signals(waves, tmp_path):
    shutil.copy(waves / "w.pos", waves / "v.pos")
    sessions.derive_corpus(waves, tmp_path / "d", "TT_z")
    (waves / "v.pos").write_bytes(b"AG50xDATA_V003\n")
    assert len(sessions.derive_corpus(waves, tmp_path / "d", "TT_z").skipped) == 1
    assert [path.name for path in (tmp_path / "d").glob("*.csv")] == ["w.csv"]


def test_the_jaw_is_taken_out_of_the_lower_lip(raw, tmp_path):
    likeness = []
    for jaw in (None, "auto"):
        sessions.derive_corpus(raw, tmp_path, ["lower_lip_z", "jaw_z"], jaw=jaw, only=["anna/s1"])
        table = pd.read_csv(tmp_path / "anna/s1.csv")
        likeness.append(np.polyfit(table.jaw_z, table.lower_lip_z, 1)[0])
    assert likeness[0] - likeness[1] == pytest.approx(1.1, abs=0.2)


def test_summaries_equal_those_of_the_true_movement(raw, truth):
    result = sessions.summarise_corpus(raw)
    heights, shapes, vowels = [], [], []
    for said in truth.values():
        sounds = [phone for phone in said.phones if phone.label != "sil"]
        times, lip = said.recording.times, said.recording.positions[:, 4, 2]
        heights += [lip[(times >= start) & (times < end)] for start, end, _ in sounds]
        vowels += [end - start for start, end, label in sounds if label == "ae"]
        if said.text.startswith("top"):
            shapes.append(lip[(times >= sounds[0].start) & (times < sounds[-1].end)])
    lip = result.movement.set_index("sensor").loc["lower_lip"]
    width = np.ptp(np.quantile(np.concatenate(heights), [0.025, 0.975]))
    assert lip.range_z_mm == pytest.approx(width, rel=0.02)
    assert len(result.movement) == 9
    index = result.variability.set_index("text").loc["top map bad pot"]
    assert (index.n_repetitions, index.sti) == (
        6,
        pytest.approx(spatiotemporal_index(shapes), 0.02),
    )
    ae = result.group_durations.set_index(["group", "phone"]).loc["control", "ae"]
    assert (ae.mean_s, ae.sd_s) == pytest.approx((np.mean(vowels), np.std(vowels, ddof=1)))


def test_a_sitting_without_ranges_does_not_shrink_the_speakers(truth, tmp_path):
    for name in ("one/1", "one/2", "two/1", "two/2"):
        write_ag501(tmp_path / f"anna/{name}.pos", truth["anna/s1"].recording)
    alike = sessions.summarise_corpus(tmp_path, jobs=1).movement
    (tmp_path / "anna/two/session.toml").write_text('[ema]\naxes = ["x", "y", "z"]\n')
    (tmp_path / "session.toml").write_text('[sensors]\n1 = "tongue_tip"\n')
    mixed = sessions.summarise_corpus(tmp_path, jobs=1).movement
    columns = ["seconds", "range_z_mm", "area_mm2", "mean_speed_mm_s"]
    assert mixed.loc[0, columns].tolist() == pytest.approx(alike.loc[0, columns].tolist(), 1e-3)


def test_summaries_tell_groups_apart_and_need_no_sweeps(tmp_path, run_artic):
    speakers = [Speaker("a"), replace(Speaker("b"), severity=0.9)]
    corpus = write_session(tmp_path / "raw", n_utterances=5, speakers=speakers, texts=["bad map"])
    run_artic("summarise", corpus.root, "--out", tmp_path / "out")
    speeds = pd.read_csv(tmp_path / "out/movement.csv").query("sensor == 'lower_lip'")
    assert speeds.top_speed_mm_s.is_monotonic_decreasing
    assert "simulated" in (tmp_path / "out/report.html").read_text()
    for path in corpus.root.rglob("*.pos"):
        path.unlink()
    result = sessions.summarise_corpus(corpus.root, tmp_path / "out")
    ae = result.group_durations.query("phone == 'ae'").mean_s.tolist()
    assert result.movement.empty and ae[1] > 1.2 * ae[0]


def test_the_example_runs(tmp_path):
    example = Path(__file__).parents[2] / "examples/raw_folder_to_r.py"
    subprocess.run([sys.executable, example, tmp_path / "work"], check=True, capture_output=True)
    assert (pd.read_csv(tmp_path / "work/gestures.csv").status == "ok").mean() > 0.8
