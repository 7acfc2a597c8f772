"""The 3D scene and its films, judged by their pixels and their sound."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.colors import to_rgb
from PIL import Image

from artic import InputError
from artic.core.audio import Audio
from artic.core.labels import Interval
from artic.viz import Scene, plot_scene, read_clip, sensor_colours
from artic.viz.colouring import colour_paths
from artic.viz.colours import PALETTE
from artic.viz.films import stretch
from artic.viz.scene import path_mesh

SIZE = (750, 500)


def painted(pixels, sensor):
    """Return (n, 2) right and up of the pixels with a sensor's hue, left of the key."""
    left = pixels[:, : int(0.8 * pixels.shape[1])] / 255
    colour = np.array(to_rgb(sensor_colours([sensor])[sensor]))
    cosines = left @ colour / np.linalg.norm(colour) / (np.linalg.norm(left, axis=2) + 1e-9)
    rows, columns = np.nonzero((cosines > 0.997) & (left.max(axis=2) > 0.3))
    return np.column_stack([columns, -rows])


def middle(points):
    return (points.min(axis=0) + points.max(axis=0)) / 2


@pytest.mark.parametrize(
    ("view", "flat", "expected"),
    [("side", False, [60, -25]), ("top", False, [60, 15]), ("front", False, [15, -25]),
     (None, True, [60, -25])],
)  # fmt: skip
def test_views_have_equal_axes_that_point_the_right_way(graphics, circles, view, flat, expected):
    if flat:
        circles = replace(circles, positions=circles.midsagittal(), axes=("front", "up"))
    with Scene(read_clip(circles, sensors=["1", "3"]), view=view, size=SIZE) as scene:
        pixels = scene.render()
    lip, back = (middle(painted(pixels, name)) for name in ("lower_lip", "tongue_back"))
    assert (lip - back) / np.linalg.norm(lip - back) == pytest.approx(
        expected / np.linalg.norm(expected), abs=0.02
    )


@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 3))))
def test_a_path_joins_exactly_the_neighbouring_samples(present):
    times, sensors = np.indices(present.shape)
    positions = np.where(present[..., None], np.stack([times, sensors, 0 * times], 2), np.nan)
    mesh = path_mesh(positions, np.zeros(positions.shape))
    if not present.any():
        assert mesh is None
        return
    joined = {tuple(mesh.points[[a, b], :2].ravel()) for _, a, b in mesh.lines.reshape(-1, 3)}
    pairs = np.argwhere(present[:-1] & present[1:])
    assert joined == {(t, s, t + 1, s) for t, s in pairs}
    assert len({*mesh.lines.reshape(-1, 3)[:, 1:].ravel(), *mesh.verts[1::2]}) == present.sum()


def test_colours_by_speed_and_by_phone(circles):
    clip = read_clip(circles, labels=(Interval(0, 0.25, "a"), Interval(0.25, 1, "b")))
    assert colour_paths(clip, "speed").scale == ("speed (mm/s)", 0, 40)  # 2 pi 5 mm a second
    rgb = colour_paths(clip, "phone", ["b"]).rgb[:, 0]
    assert np.flatnonzero(np.isclose(rgb, to_rgb(PALETTE[0])).all(1)).tolist() == [*range(50, 200)]


def test_everything_at_once_with_a_gap(graphics, said):
    positions = said.recording.positions.copy()
    positions[90:110] = np.nan
    gappy = replace(said, recording=replace(said.recording, positions=positions))
    clip = read_clip(gappy, bite_plane=True, title="$x_ | ʃ")
    with Scene(clip, colour="time", orientations=True, moving=True, size=SIZE) as scene:
        whole = scene.render()
        scene.move_to(0.5)
        gap = scene.render()
    assert (gap < 110).all(axis=2).sum() < (whole < 110).all(axis=2).sum() - 300


def test_orientations_that_the_file_lacks(circles):
    with pytest.raises(InputError, match="orientations"):
        Scene(read_clip(circles), orientations=True)


def test_gif_lasts_as_long_as_the_slowed_clip(graphics, circles, tmp_path):
    plot_scene(circles, tmp_path / "a.gif", end=0.2, speed=0.5, size=(300, 200))
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames * film.info["duration"] == 400


def test_a_gif_of_minutes_is_refused(circles, tmp_path):
    with pytest.raises(InputError, match="--start"):
        plot_scene(replace(circles, rate=1.0), tmp_path / "a.gif")


def test_mp4_has_its_sound_at_the_right_time(graphics, circles, tmp_path):
    av = pytest.importorskip("av")
    time = np.arange(16_000) / 16_000
    beep = Audio(0.5 * np.sin(2 * np.pi * 440 * time) * (abs(time - 0.5) < 0.05), 16_000)
    plot_scene(
        circles, tmp_path / "a.mp4", audio=beep, start=0.3, end=0.7, speed=0.5, size=(301, 200)
    )
    with av.open(str(tmp_path / "a.mp4")) as film:
        assert len(list(film.decode(video=0))) == 20
    with av.open(str(tmp_path / "a.mp4")) as film:
        frames = list(film.decode(audio=0))
    sound = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    times = frames[0].time + np.arange(len(sound)) / frames[0].sample_rate
    assert np.average(times, weights=sound**2) == pytest.approx(0.4, abs=0.02)


@given(st.floats(0.05, 4), st.integers(150, 900))
def test_slowed_sound_keeps_its_pitch(speed, pitch):
    tone = np.sin(2 * np.pi * pitch * np.arange(round(4000 * speed)) / 8000)
    slowed = stretch(Audio(tone, 8000), speed)
    assert len(slowed) == round(len(tone) / speed)
    assert np.abs(np.fft.rfft(slowed, 8000)).argmax() == pytest.approx(pitch, rel=0.02)


WINDOW = """
from artic.simulate.utterances import simulate_utterance
from artic.viz import Scene, read_clip

with Scene(read_clip(simulate_utterance("blue")), time=0.2, window=True, size=(450, 300)) as scene:
    moments, move, plotter = [], scene.move_to, scene.plotter
    scene.move_to = lambda time: (moments.append(time), move(time))
    window = plotter.iren.interactor

    def use(*_):
        window.SetKeySym("Right")
        window.KeyPressEvent()
        print(moments[-1])
        window.SetEventPosition(round(0.635 * 450), round(0.035 * 300))
        window.LeftButtonPressEvent()
        window.LeftButtonReleaseEvent()
        print(moments[-1] / scene.clip.end)
        window.TerminateApp()

    plotter.add_timer_event(1, 100, use)
    scene.show()
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_the_window_has_keys_and_a_time_slider(graphics):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("VTK", "PYVISTA"))}
    command = ["xvfb-run", "-a", sys.executable, "-c", WINDOW]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)
    assert not done.returncode, done.stderr
    stepped, slid = map(float, done.stdout.split()[:2])
    assert stepped == pytest.approx(0.21)
    assert slid == pytest.approx(0.5, abs=0.03)
