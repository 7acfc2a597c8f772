"""Stopped runs and full disks: nothing half-written, nothing lost, and the next run works."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import artic

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
SIGNALS = [getattr(signal, name, None) for name in ("SIGKILL", "SIGINT")]


def run_with(preparation, *arguments):
    """Run the command after some code that arranges its fault."""
    script = f"import os, artic.cli\n{textwrap.dedent(preparation)}\nartic.cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def stop_at(module, function, call, number):
    """Code that signals the process at the given call of a function, once that has returned."""
    return f"""
        import itertools, signal, time, {module} as module
        signal.signal(signal.SIGINT, signal.default_int_handler)
        real, calls = module.{function}, itertools.count(1)
        def stopping(*arguments, **options):
            result = real(*arguments, **options)
            if next(calls) == {call}:
                os.kill(os.getpid(), {int(number)})
                time.sleep(0.5)
            return result
        module.{function} = stopping
    """


def limit_files(size):
    """Code after which no file can grow past a size, as on a full disk."""
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


def visible(folder):
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def means_of(path):
    return artic.read_model(path).hmms.emissions.streams[0].means


@pytest.fixture
def earlier(trained, tmp_path):
    artic.write_model(path := tmp_path / "model.h5", trained("hmm", gaussians=1))
    return path


@pytest.mark.parametrize("number", SIGNALS)
def test_a_stopped_training_keeps_the_earlier_model_and_resumes(
    simulated, earlier, tmp_path, number
):
    before, train = (
        earlier.read_bytes(),
        ["train", simulated.root, "--gaussians", 4, "--out", earlier],
    )
    all_slow = "import artic.models.engine.passes as passes; passes.SLOW_SECONDS = 0\n"
    stop = textwrap.dedent(stop_at("artic.models.engine.em", "update", 5, number))
    assert run_with(all_slow + stop, *train).returncode != 0
    assert earlier.read_bytes() == before

    counting = """
        import artic.models.engine.em as em
        real = em.accumulate_in_parallel
        em.accumulate_in_parallel = lambda *arguments: print("computed") or real(*arguments)
    """
    resumed = run_with(counting, *train)
    unbroken = artic.train(simulated, gaussians=4)
    assert resumed.stdout.count("computed") == len(unbroken.record.log_likelihoods) - 5
    np.testing.assert_array_equal(means_of(earlier), unbroken.hmms.emissions.streams[0].means)
    assert list(tmp_path.iterdir()) == [earlier]


def test_kept_passes_are_never_used_for_other_data(
    simulated, simulated_lists, tmp_path, monkeypatch
):
    from artic.models import training
    from artic.models.engine import passes

    monkeypatch.setattr(passes, "SLOW_SECONDS", 0)
    with monkeypatch.context() as failing, pytest.raises(ZeroDivisionError):
        failing.setattr(training, "write_model", lambda *_: 1 / 0)
        artic.train(simulated, out=tmp_path / "m.h5", gaussians=2)
    assert any((tmp_path / "m.h5.passes").iterdir())
    artic.train(simulated, out=tmp_path / "m.h5", only=simulated_lists[1], gaussians=2)
    fresh = artic.train(simulated, only=simulated_lists[1], gaussians=2)
    np.testing.assert_array_equal(
        means_of(tmp_path / "m.h5"), fresh.hmms.emissions.streams[0].means
    )


@pytest.mark.parametrize("number", SIGNALS)
def test_a_stop_while_saving_keeps_the_earlier_model(simulated, earlier, tmp_path, number):
    before, stop = earlier.read_bytes(), stop_at("h5py", "Group.create_dataset", 9, number)
    assert run_with(stop, "train", simulated.root, "--gaussians", 2, "--out", earlier).returncode
    assert visible(tmp_path) == [earlier]
    assert earlier.read_bytes() == before


def test_a_full_disk_keeps_the_earlier_model(simulated, earlier, tmp_path):
    before = earlier.read_bytes()
    done = run_with(limit_files(150_000), "train", simulated.root, "--out", earlier)
    assert done.returncode == 1
    assert f"{earlier} cannot be written" in done.stderr
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_bytes() == before


@pytest.mark.parametrize(
    "fault",
    [*(stop_at("h5py", "Group.create_dataset", 14, n or 0) for n in SIGNALS), limit_files(120_000)],
    ids=["kill", "interrupt", "full"],
)
def test_a_stopped_cleaning_leaves_whole_files_and_can_be_finished(simulated, tmp_path, fault):
    ids = list(simulated.by_id)[:10]
    (listed := tmp_path / "list").write_text("\n".join(ids))
    artic.clean_corpus(simulated, tmp_path / "whole", only=ids)
    clean = ["clean", simulated.root, "--list", listed, "--out", tmp_path / "out", "--jobs", 1]
    assert run_with(fault, *clean).returncode != 0

    def compare():
        sweeps = [path for path in visible(tmp_path / "out") if path.suffix == ".h5"]
        for path in sweeps:
            whole = tmp_path / "whole" / path.relative_to(tmp_path / "out")
            np.testing.assert_array_equal(
                *(artic.read_recording(p).positions for p in (path, whole))
            )
        return len(sweeps)

    assert compare() < len(ids)
    assert run_with("", *clean).returncode == 0
    assert compare() == len(ids)


def test_a_stopped_decoding_is_never_scored_as_a_whole_one(trained, simulated, earlier, tmp_path):
    out = tmp_path / "out"
    artic.decode(trained("hmm"), simulated, out)
    stop = stop_at("artic.core.outputs", "write_bytes", 20, signal.SIGKILL)
    assert run_with(stop, "decode", earlier, simulated.root, "--out", out).returncode
    with pytest.raises(artic.InputError, match="unfinished"):
        artic.score(simulated, out)
    expected = artic.score(simulated, artic.decode(earlier, simulated, out))
    assert artic.score(simulated, out).frame_accuracy == expected.frame_accuracy
    assert json.loads((out / "decoding.json").read_text())["failed"] == []


@pytest.mark.parametrize("number", SIGNALS)
def test_a_stopped_word_decoding_resumes_unless_the_search_changed(
    simulated, earlier, tmp_path, number
):
    out, lexicon = tmp_path / "out", simulated.root / "lexicon.txt"
    decode = ["decode", earlier, simulated.root, "--lexicon", lexicon, "--out", out, "--jobs", 1]
    counting = """
        from artic.models.words.decoder import WordDecoder
        real = WordDecoder.find
        WordDecoder.find = lambda *arguments: print("searched") or real(*arguments)
    """
    for change, n_kept in (["--penalty", 300], 0), ([], 20):
        stop = stop_at("artic.models.resuming", "write_text", 20, number)
        assert run_with(stop, *decode, *change).returncode
        resumed = run_with(counting, *decode)
        assert resumed.stdout.count("searched") == len(simulated) - n_kept
    artic.decode(earlier, simulated, whole := tmp_path / "whole", lexicon=lexicon)
    assert [p.read_bytes() for p in visible(out)] == [p.read_bytes() for p in visible(whole)]
    assert not (out / ".artic-heard").exists()
