"""Damaged files give a result or an `InputError`: no other error, warning or great allocation."""

import os
import random
import re
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from ema_io import sample_files as files
from ema_io.sample_files import put

from artic.analysis.info import info
from artic.core.errors import InputError
from artic.core.frames import Frames
from artic.core.labels import Labels, Point
from artic.ema_io.feature_files import read_feature_archive
from artic.ema_io.htk import write_htk
from artic.ema_io.kaldi_matrices import write_archive
from artic.ema_io.textgrid import format_textgrid

N_CASES = int(os.environ.get("ARTIC_FUZZ_CASES", 25))
NUMBERS = [
    b"0",
    b"-1",
    b"99999999999",
    b"1e400",
    b"1e-300",
    b"nan",
    b"inf",
    b"",
    b"1,5",
    b"9" * 5000,
]
GRID = format_textgrid(
    Labels({"phones": ((0, 0.5, "a"), (0.5, 1, "b"))}, {"t": (Point(0.1, "H"),)})
)
TEXTS = {
    "a.TextGrid": GRID,
    "a.lab": "signal a\n#\n0.1 26 a\n0.2 26 b\n",
    "a.phn": "0 1600 a\n1600 3200 b\n",
    "a.seg": "AB 0 200000\na1 0 100000\nb1 100000 200000\n",
    "a.mlf": '#!MLF!#\n"*/a.lab"\n0 100000 a\n.\n',
    "a.ark": "one [\n 1 2\n 3 4 ]\n",
    "a.epg": bytes(range(2, 98, 2)),
    "palate.csv": "front,up\n1,2\n-30,15\n",
    "session.toml": '[ema]\nrate = 200\naxes = ["up"]\n[sensors]\n1 = "a"\n[filters]\ntt = 20\n',
}
OURS = [name for name in files.SAMPLES if name != "mview 7.3"]  # That is parsed by h5py.


def damage(data, rng):
    at = rng.randrange(len(data) if rng.random() < 0.5 else min(len(data), 500))
    numbers = list(re.finditer(rb"\d+", data[:3000]))
    choice = rng.randrange(6)
    if choice < 2 and numbers:
        number = rng.choice(numbers[: rng.choice([6, 10_000])])
        return data[: number.start()] + rng.choice(NUMBERS) + data[number.end() :]
    if choice == 2:
        return data[:at]
    if choice == 3:
        return data[:at] + data[at + rng.randrange(1, 60) :]
    new = (
        rng.randbytes(rng.randrange(1, 9))
        if choice == 4
        else rng.choice([b'"', b"\n", b"\t", b",", b"\xff" * 4])
    )
    return data[:at] + new + data[at + len(new) :]


def fuzz(path, read=info):
    rng = random.Random(data := path.read_bytes())
    read(path)
    if not (data.isascii() and len(data) > 3000):  # Tracing is slow on the cells of wide tables.
        tracemalloc.start()
    try:
        for _ in range(N_CASES):
            with suppress(InputError):
                read(put(path, damage(data, rng)))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", OURS)
def test_sweeps(name, tmp_path):
    assert fuzz(files.SAMPLES[name](tmp_path).path) < 2**26


@pytest.mark.parametrize("name", TEXTS)
def test_other_files(name, tmp_path):
    assert (
        fuzz(put(tmp_path / name, TEXTS[name]), read_feature_archive if name == "a.ark" else info)
        < 2**26
    )


def test_features(tmp_path):
    write_htk(tmp_path / "a.htk", Frames(np.ones((9, 4)), 0.01))
    write_archive(tmp_path / "a.ark", [("a", np.ones((3, 2))), ("b", np.ones((2, 2)))])
    assert fuzz(tmp_path / "a.htk") < 2**26
    assert fuzz(tmp_path / "a.scp", read_feature_archive) < 2**26
    assert fuzz(tmp_path / "a.ark", read_feature_archive) < 2**26
