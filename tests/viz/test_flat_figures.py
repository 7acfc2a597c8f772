from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from scipy.interpolate import CubicSpline

import artic
from artic import InputError, Recording, viz
from artic.core.audio import Audio
from artic.core.labels import Interval
from artic.core.sensors import TONGUE
from artic.viz import shapes
from artic.viz.colours import PALETTE
from artic.viz.ellipses import ellipse_of

seeds = st.integers(0, 10_000)


def line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_xydata()


def test_midsagittal_draws_the_samples_and_leaves_gaps_open(circles):
    positions = circles.positions.copy()
    positions[50:60, 1] = np.nan
    given_axes = pyplot.figure().add_subplot()
    palate = [[-60, 20], [-10, 15]]
    ax = viz.plot_midsagittal(replace(circles, positions=positions), palate=palate, ax=given_axes)
    assert ax is given_axes
    assert ax.get_aspect() == 1
    np.testing.assert_array_equal(line(ax, "tongue_tip"), positions[:, 1, [0, 2]])
    assert line(ax, "palate").tolist() == palate


def test_a_wild_sample_is_reported_and_does_not_set_the_scale(circles, caplog):
    positions = circles.positions.copy()
    positions[7, 0] = 900
    ax = viz.plot_midsagittal(replace(circles, positions=positions))
    assert ax.get_xlim() == viz.plot_midsagittal(circles).get_xlim()
    assert "wild samples" in caplog.text


def test_a_devices_own_axes_are_not_called_front_and_up(circles):
    ax = viz.plot_midsagittal(replace(circles, anatomical=False))
    assert (ax.get_xlabel()[:8], ax.get_ylabel()[:8]) == ("device x", "device z")


def test_names_do_not_cover_each_other(said):
    ax = viz.plot_midsagittal(said)
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) == 10
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@given(seeds, st.integers(2, 5))
def test_the_tongue_is_the_natural_spline_whatever_the_order_of_the_names(seed, n):
    rng = np.random.default_rng(seed)
    points = np.column_stack([rng.uniform(10, 20, n).cumsum(), np.zeros(n), rng.normal(0, 1, n)])
    (curve,) = shapes.find_curves(TONGUE[:n], centres := rng.permutation(points))
    knots = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    drawn = curve.through(centres)
    expected = CubicSpline(knots, points, bc_type="natural")(np.linspace(0, knots[-1], len(drawn)))
    np.testing.assert_allclose(drawn[np.argsort(drawn[:, 0])], expected, atol=0.01)


@given(seeds, st.integers(1, 60))
def test_thinning_loses_no_gap(seed, limit):
    values = np.where(np.random.default_rng(seed).random(100) < 0.05, np.nan, 1.0)
    thinned, step = shapes.thin(values, limit)
    assert len(thinned) <= limit
    assert {*np.flatnonzero(np.isnan(thinned))} == {*(np.flatnonzero(np.isnan(values)) // step)}


def test_traces_share_a_scale_and_speed_is_in_mm_a_second(circles):
    panels = viz.plot_traces(circles, sensors=["TT", "3"], components=["up", "speed"])
    np.testing.assert_allclose(
        panels[0].lines[0].get_ydata(), 5 * np.sin(2 * np.pi * circles.times)
    )
    np.testing.assert_allclose(panels[1].lines[0].get_ydata(), 10 * np.pi, rtol=1e-3)
    assert np.ptp(panels[0].get_ylim()) == pytest.approx(np.ptp(panels[2].get_ylim()))
    with pytest.raises(InputError, match="Give 3 axes"):
        viz.plot_traces(circles, axes=panels)


def test_spectrogram_puts_a_beep_at_its_time_and_frequency(circles):
    time = np.arange(44_100) / 44_100
    beep = Audio(np.sin(2 * np.pi * 3000 * time) * np.exp(-(((time - 0.6) / 0.01) ** 2)), 44_100)
    image = viz.plot_spectrogram(circles, audio=beep, start=0.4).images[0]
    levels, (left, right, low, high) = image.get_array(), image.get_extent()
    row, column = (np.array(np.unravel_index(levels.argmax(), levels.shape)) + 0.5) / levels.shape
    assert left + column * (right - left) == pytest.approx(0.6, abs=0.002)
    assert low + row * (high - low) == pytest.approx(3, abs=0.04)


def test_landmarks_of_a_cosine():
    height = -5 * np.cos(2 * np.pi * np.arange(400) / 80)
    recording = Recording(
        np.stack([0 * height, height], 1)[:, None], 200.0, ("TT",), ("front", "up")
    )
    labels = (Interval(0.94, 1.06, "t"),)
    ax = viz.plot_traces(recording, labels=labels, landmarks={"tongue_tip": ["t"]})[-1]
    peaks, constriction = (marks.get_xdata() for marks in ax.lines[1:])
    assert [*peaks, *constriction] == pytest.approx([0.9, 1.1, 1.0], abs=0.006)


def test_repetitions_of_different_length_have_the_planted_mean_and_spread(caplog):
    def say(n_samples, height):
        arch = height * np.sin(np.linspace(0, np.pi, n_samples))
        return Recording(np.outer(arch, [0, 0, 1])[:, None], 200.0, ("jaw",))

    broken = say(150, 30).positions.copy()
    broken[70] = np.nan
    takes = [say(100, 2), say(200, 4), say(300, 6), Recording(broken, 200.0, ("jaw",))]
    (ax,) = viz.plot_repetitions(takes)
    percent, mean = line(ax, "mean").T
    np.testing.assert_allclose(mean, 4 * np.sin(np.pi * percent / 100), atol=1e-3)
    assert ax.collections[1].get_paths()[0].vertices[:, 1].max() == pytest.approx(6, abs=1e-3)
    assert "repetitions with gaps: 1" in caplog.text


@given(seeds, st.floats(0.3, 0.95))
def test_an_ellipse_holds_its_share(seed, coverage):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(4000, 2)) @ rng.normal(size=(2, 2)) + 30
    inside = ellipse_of(points, coverage).contains_points(points, radius=0)
    assert inside.mean() == pytest.approx(coverage, abs=0.03)


def test_ellipses_lie_on_the_middles_of_the_tokens(session):
    middles = []
    for utterance in artic.read_corpus(session):
        if utterance.speaker == "fsim0":
            recording = utterance.read_recording().select(["tongue_tip"])
            times = [(a + b) / 2 for a, b, label in utterance.read_phones() if label == "uw"]
            middles += [recording.midsagittal()[round(t * recording.rate), 0] for t in times]
    ax = viz.plot_ellipses(session, speaker="fsim0", phones=["uw", "n"])
    ellipse = next(patch for patch in ax.patches if patch.get_label() == "uw tongue_tip")
    assert ellipse.center == pytest.approx(np.mean(middles, axis=0), abs=1e-3)
    assert ax.get_legend().get_texts()[0].get_text() == "uw (n = 8)"
    assert "simulated" in ax.get_title("left")


def test_speakers_are_never_pooled(session):
    with pytest.raises(InputError, match="--speaker"):
        viz.plot_ellipses(session)


def test_speakers_side_by_side_have_one_scale(session, said, circles):
    for source in (session, [said, circles]):
        left, right = viz.plot_speakers(source)
        assert np.ptp(left.get_xlim()) == pytest.approx(np.ptp(right.get_xlim()))
        assert np.ptp(left.get_ylim()) == pytest.approx(np.ptp(right.get_ylim()))


def test_labels_stay_text_in_a_vector_file(circles, tmp_path):
    text = r"_$\frac$ ʃ"
    artic.plot(circles, tmp_path / "a.svg", labels=[(0, 1, text)], colour="phone", title=text)
    assert (tmp_path / "a.svg").read_text("utf-8").count(f">{text}</text>") == 3
    assert not pyplot.get_fignums()


def test_a_sensor_keeps_its_colour_under_any_name_and_in_any_company(circles):
    colour = viz.sensor_colours(["tongue_tip"])["tongue_tip"]
    for name in ("TT", "tt", "T1", "Tongue tip"):
        assert viz.sensor_colours(["ch1", "UL", name])[name] == colour
    numbered = replace(circles, sensors=("ch1", "ch2", "ch12"))
    assert viz.read_clip(numbered, sensors=["ch12"]).colours == viz.read_clip(numbered).colours


# Linear RGB as seen without long, middle or short cones (Machado, Oliveira and Fernandes, 2009).
DICHROMATS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


@pytest.mark.parametrize("vision", [np.eye(3), *DICHROMATS])
def test_colour_blind_readers_can_tell_the_sensors_apart(vision):
    linear = np.clip(np.array([*map(to_rgb, PALETTE)]) ** 2.2 @ np.transpose(vision), 0, 1)
    to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
    x, y, z = np.cbrt(to_xyz @ linear.T + 0.001)
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 15
