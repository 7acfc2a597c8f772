"""A stopped `artic clean` takes up what it had finished, and nothing that is out of date."""

import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from planting import write_ag501

import artic
from artic import sessions
from artic.sessions import receipts

ONE = "anna/s3"


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != ".artic-copies")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_ends_like_an_uninterrupted_one(copy, tmp_path, run_artic, stop):
    for n in range(13, 80):
        shutil.copy(copy / f"anna/s{n % 12 + 1}.pos", copy / f"anna/s{n}.pos")
    sweep = artic.read_recording(copy / "anna/s1.pos")
    write_ag501(copy / "anna/s1.pos", nudged(sweep, 100, 6))
    arguments = ["clean", copy, "--out", out := tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "artic", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (out / "anna/s3.h5").exists():
            time.sleep(0.001)
        process.send_signal(getattr(signal, stop))
    finished = {path: path.stat().st_ino for path in out.rglob("[!.]*.h5")}
    assert process.returncode and 4 <= len(finished) < 81
    with pytest.raises(artic.InputError, match="unfinished run"):
        artic.read_corpus(out)
    (out / "anna" / f".{'0' * 32}.h5").write_text("what a kill in mid-write leaves")

    resumed = run_artic(*arguments).stdout.splitlines()
    assert resumed.pop(-2) == f"Sweeps that an earlier run had finished: {len(finished)}."
    assert finished == {path: path.stat().st_ino for path in finished}
    whole = run_artic("clean", copy, "--out", tmp_path / "whole", "--jobs", "2").stdout
    assert resumed[:-1] == whole.splitlines()[:-1]
    assert contents(out) == contents(tmp_path / "whole")
    assert "anna/s1,tongue_tip" in (out / "flags.csv").read_text()


def nudged(sweep, where, mm, column=0):
    positions = sweep.positions.copy()
    positions[where, column] += mm
    return replace(sweep, positions=positions)


def move(name, where, mm, column):
    def change(root):
        path = root / f"anna/{name}.pos"
        write_ag501(path, nudged(artic.read_recording(path), where, mm, column))

    return change


def append(name, text):
    def change(root):
        with (root / name).open("a") as file:
            file.write(text)

    return change


@pytest.mark.parametrize(
    "change",
    [
        move("s3", 100, 0.01, 0),
        move("s7", slice(None), 0.5, 9),  # A reference in another sweep shifts the head's pose.
        move("plate", slice(None), 1, 12),
        append("session.toml", "[head]\nreference = [10, 11]\n"),
        append("session.toml", "[head]\ncorrected = true\n"),
        append("session.toml", "[filters]\nreference = 5\n"),
        append("session.toml", "[filters]\njaw = 12\n"),
        append("../flags.csv", f"{ONE},jaw,0.2,0.4\n"),
        lambda root: (root / f"../out/{ONE}.h5").write_bytes(b"\x89HDF"),
        {"cutoff": 12},
        {"max_gap": 0},
        {"rate": 100},
        {"remove_drift": True},
        {"flags": None, "mask": False},
    ],
)
def test_nothing_out_of_date_is_taken_up(copy, tmp_path, change):
    (flags := tmp_path / "flags.csv").write_text("id,sensor,start,end\n")
    options = {"only": [ONE], "jobs": 1, "flags": flags}
    sessions.clean_corpus(copy, out := tmp_path / "out", **options)
    if callable(change):
        change(copy)
    else:
        options |= change
    assert sessions.clean_corpus(copy, out, **options).n_reused == 0
    sessions.clean_corpus(copy, tmp_path / "new", **options)
    assert (out / f"{ONE}.h5").read_bytes() == (tmp_path / f"new/{ONE}.h5").read_bytes()


def test_new_labels_need_no_new_sweep_but_a_new_release_does(copy, tmp_path, monkeypatch):
    def clean():
        return sessions.clean_corpus(copy, tmp_path / "out", only=[ONE], jobs=1)

    clean()
    (copy / f"{ONE}.lab").write_text("0 1 a\n")
    done = clean()
    assert done.n_reused == 1 and done.corpus[ONE].read_phones() == ((0, 1, "a"),)
    monkeypatch.setattr(artic, "__version__", "99.0")
    monkeypatch.setattr(receipts, "_program", receipts._program.__wrapped__)
    assert clean().corpus[ONE].read_recording().history[-1] == "cleaned by artic 99.0"
