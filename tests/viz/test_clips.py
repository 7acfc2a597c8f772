"""What a sweep brings with it, on simulated and on real files."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import artic
from artic import InputError, Recording
from artic.core.sensors import TONGUE, role_of
from artic.ema_io.carstens import write_ag500
from artic.ema_io.palate import read_outline, write_outline
from artic.ema_io.textgrid import write_textgrid
from artic.viz import plot_midsagittal, read_clip


@pytest.fixture
def sweep(session, tmp_path):
    return shutil.copytree(session, tmp_path / "session") / "fsim0/0001.pos"


def test_a_sweep_brings_its_sound_labels_and_palate(session):
    utterance = artic.read_corpus(session)["fsim0/0001"]
    for source in (session / "fsim0/0001.pos", session / "fsim0/0001.wav", session):
        clip = read_clip(source, start=0.25, end=0.5)
        np.testing.assert_array_equal(clip.audio.samples, utterance.read_audio().samples[4000:8000])
        np.testing.assert_array_equal(clip.palate, read_outline(session / "fsim0/palate.csv"))
        assert clip.tier() == tuple(
            p for p in utterance.read_phones() if p[1] > 0.25 and p[0] < 0.5
        )
        assert clip.title.endswith("0001 (simulated)")
        assert "nose" not in clip.recording.sensors


def test_cutting_twice_is_cutting_once(said):
    twice = read_clip(read_clip(said, start=0.2), start=0.3, end=0.6)
    once = read_clip(said, start=0.3, end=0.6)
    np.testing.assert_array_equal(twice.audio.samples, once.audio.samples)
    np.testing.assert_array_equal(twice.pose(0.4), said.recording.positions[80, :9])


def test_every_tier_is_kept_and_the_phones_are_known(sweep):
    sweep.with_suffix(".lab").unlink()
    tiers = {"notes": [(0, 0.1, "x"), (0.1, 0.2, "y"), (0.2, 0.5, "z")], "MAU": [(0, 0.5, "a")]}
    write_textgrid(sweep.with_suffix(".TextGrid"), tiers, 0.5)
    clip = read_clip(sweep)
    assert list(clip.tiers) == ["notes", "MAU"]
    assert clip.tier() == ((0, 0.5, "a"),)


def test_a_broken_companion_is_reported_but_a_named_one_is_an_error(sweep, caplog):
    sweep.with_suffix(".wav").write_bytes(b"")
    assert read_clip(sweep).audio is None
    assert "0001.wav is empty" in caplog.text
    with pytest.raises(InputError, match="empty"):
        read_clip(sweep, audio=sweep.with_suffix(".wav"))


@pytest.mark.parametrize("shift", [(0, -25), (150, 0)])
def test_a_palate_in_another_frame_is_left_out(sweep, caplog, shift):
    palate = sweep.with_name("palate.csv")
    write_outline(palate, read_outline(palate) + shift)
    assert read_clip(sweep).palate is None
    assert "does not fit" in caplog.text
    assert read_clip(sweep, palate=palate).palate is not None


def test_a_traced_palate_is_its_probes_path(sweep):
    front = -30 + 25 * np.sin(np.linspace(0, 9, 900))
    positions = np.ones((900, 12, 3))
    positions[:, 0, 0], positions[:, 0, 2] = front, 20 - (front + 30) ** 2 / 60
    trace = sweep.parents[1] / "trace.pos"
    write_ag500(trace, Recording(positions, 200.0, tuple("abcdefghijkl")))
    with pytest.raises(InputError, match="probe"):
        read_clip(sweep, palate=trace)
    with (sweep.parents[1] / "session.toml").open("a") as file:
        file.write('[palate]\nfile = "trace.pos"\nsensor = 1\n')
    front, up = read_clip(sweep).palate.T
    np.testing.assert_allclose(up, 20 - (front + 30) ** 2 / 60, atol=0.4)


def test_only_still_sensors_outside_the_mouth_are_left_out(circles):
    still = np.broadcast_to([[-120, 70, 0], [5, 0, 5]], (200, 2, 3))
    positions = np.concatenate([circles.positions, still], axis=1)
    recording = replace(circles, positions=positions, sensors=("1a", "2a", "3a", "ear?", "tooth"))
    assert read_clip(recording).left_out == ("ear?",)
    assert read_clip(recording, sensors=["4"]).recording.sensors == ("ear?",)


def test_a_file_name_that_is_not_text(circles, tmp_path):
    artic.plot(circles, tmp_path / "a.svg", title="caf\udce9", kind="midsagittal")
    assert ">caf?<" in (tmp_path / "a.svg").read_text("utf-8")


def names(*sensors):
    return "[sensors]\n" + "".join(f'{n} = "{s}"\n' for n, s in enumerate(sensors, 1) if s)


REAL = {
    "ag501_ascii/tardis/sf2_0005.txt": names("TT", "TB", "TD", "jaw", "UI", "UL", "LL")
    + '[palate]\nfile = "sf2_palate.txt"\nsensor = 15\n',
    "ag501/ema2wav/0023.pos": names("", "", "", "jaw", "TD", "TB", "TT", "UL", "LL"),
    "mocha/msak0/msak0_306.ema": "",
    "mocha/fsew0_converted/fsew0_001.ema": "",
    "mview/hprc/F01_B01_S01_R01_N.mat": "",
    "ndi_wave/marquette_jaw/sub003_oe_BPC.tsv": names("head", "MM", "jaw", "TD", "TT", "LL", "UL")
    + '[ema]\naxes = ["front", "up", "right"]\n',
    "xrmb/jw11/jw11_tp005.txy": "",
}


@pytest.mark.parametrize("name", REAL)
def test_real_anatomy_has_lips_in_front_and_the_palate_above(real_data, tmp_path, name):
    path = real_data("formats") / name
    folder = shutil.copytree(path.parent, tmp_path / "copy", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    (folder / "session.toml").write_text(REAL[name])
    ax = plot_midsagittal(folder / path.name)
    drawn = {role_of(line.get_label()) or line.get_label(): line.get_xydata() for line in ax.lines}
    upper, lower = (np.nanmedian(drawn[lip], axis=0) for lip in ("upper_lip", "lower_lip"))
    tongue = np.array([np.nanmedian(drawn[role], axis=0) for role in TONGUE if role in drawn])
    assert upper[1] > lower[1]
    assert (np.diff([min(upper[0], lower[0]), *tongue[:, 0]]) < 0).all()
    if any(key in name for key in ("tardis", "fsew0", "xrmb")):
        front, up = drawn["palate"][drawn["palate"][:, 0].argsort()].T
        assert (tongue[:, 1] < np.interp(tongue[:, 0], front, up)).all()
