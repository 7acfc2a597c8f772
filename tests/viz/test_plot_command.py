import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import artic
from artic import InputError
from artic.viz.signature import check_replaceable

NO_DISPLAY = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "MPLBACKEND"}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture
def no_driver(tmp_path_factory):
    """An environment in which no graphics library can be loaded."""
    folder = tmp_path_factory.mktemp("libraries")
    for name in ("EGL", "GL", "OpenGL", "GLX", "OSMesa"):
        for version in ("", ".0", ".1", ".6", ".8"):
            (folder / f"lib{name}.so{version}").touch()
    paths = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    return NO_DISPLAY | {"LD_LIBRARY_PATH": ":".join(paths)}


def test_png_of_a_sweep(run_artic, session, tmp_path, graphics):
    out = tmp_path / "new" / "tongue.PNG"
    done = run_artic("plot", session / "fsim0/0001.pos", "--out", out, "--size", "600x400")
    pixels = np.asarray(Image.open(out))
    assert pixels.shape == (400, 600, 3)
    assert 0.02 < (pixels < 250).any(axis=2).mean() < 0.4
    assert not done.stderr


@pytest.mark.parametrize(
    ("kind", "suffixes"),
    [
        ("midsagittal", "png jpg tif pdf svg"),
        ("player", "html"),
        ("3d", "png jpg tif pdf gif mp4"),
    ],
)
def test_only_an_earlier_picture_is_replaced(session, tmp_path, request, kind, suffixes):
    options = {"kind": kind, "end": 0.08, "sensors": ["tongue_tip"]}
    if kind == "3d":
        request.getfixturevalue("graphics")
        pytest.importorskip("av")
        options["size"] = (300, 200)
    for suffix in suffixes.split():
        (out := tmp_path / f"mine.{suffix}").write_text("my own")
        with pytest.raises(InputError, match="--overwrite"):
            artic.plot(session / "fsim0/0001.pos", out, **options)
        assert out.read_text() == "my own"
        artic.plot(session / "fsim0/0001.pos", out, overwrite=True, **options)
        check_replaceable(out)


@on_linux
def test_without_a_driver_the_message_says_what_to_install(run_artic, session, tmp_path, no_driver):
    sweep = session / "fsim0/0001.pos"
    done = run_artic("plot", sweep, "--out", tmp_path / "a.png", env=no_driver, status=1)
    assert "apt install" in done.stderr
    assert not list(tmp_path.iterdir())


def test_player_and_flat_figures_load_no_3d_library(session, tmp_path, no_driver):
    code = (
        "import sys, artic\n"
        "for name in 'a.html', 'a.pdf': artic.plot(sys.argv[1], name)\n"
        "assert not {'pyvista', 'vtkmodules', 'torch'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, session / "fsim0/0001.pos"]
    subprocess.run(command, cwd=tmp_path, env=no_driver, check=True)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert "<canvas" in (tmp_path / "a.html").read_text("utf-8")


@on_linux
def test_without_a_display_the_message_offers_a_file(run_artic, session):
    done = run_artic("plot", session, "--kind", "traces", env=NO_DISPLAY, status=1)
    assert "--out" in done.stderr


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.docx", {}, r"\.png"),
        ("a.png", {"kind": "pie"}, "midsagittal"),
        ("a.png", {"kind": "player"}, r"\.html"),
        ("a.gif", {"kind": "traces"}, "cannot be a .gif"),
        ("a.pdf", {"view": "top"}, "no option view"),
        ("a.pdf", {"sensors": ["elbow"]}, "tongue_tip"),
        ("a.pdf", {"start": 50}, "runs from 0"),
        ("a.pdf", {"time": 50}, "time must be between"),
        ("a.png", {"colour": "mood"}, "speed"),
        ("a.png", {"speed": 0.5}, "--speed is for"),
        ("a.gif", {"time": 0.5}, "--time for"),
        ("a.pdf", {"colour": "time", "phones": ["m"]}, "Choose one"),
        ("a.gif", {"speed": 0}, "speed must be between"),
    ],
)
def test_bad_requests_write_nothing(said, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        artic.plot(said, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
