"""Threads and processes: the same results as one core, and a clean end when they are stopped."""

import multiprocessing
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import artic
from artic.core import outputs
from artic.core.errors import ArticError
from artic.core.workers import start_workers
from artic.models import examples, hypotheses
from artic.models.dbn import codes

forking = pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")


@pytest.fixture(scope="module")
def many(simulated, tmp_path_factory):
    """Enough utterances for three processes."""
    folder = tmp_path_factory.mktemp("many")
    (folder / "session.toml").symlink_to(simulated.root / "session.toml")
    for name in "ab":
        (folder / name).symlink_to(simulated.root / "fsim0", target_is_directory=True)
    return folder


@pytest.mark.parametrize(
    ("kind", "is_large", "use_labels"),
    [
        ("hmm", False, False),
        ("triphone", True, True),
        ("dbn-a2", True, True),
        ("dbn-a", False, True),
    ],
)
def test_a_model_is_the_same_for_any_jobs(many, simulated, monkeypatch, kind, is_large, use_labels):
    monkeypatch.setattr(examples, "_LARGE_BYTES", 0 if is_large else np.inf)
    monkeypatch.setattr(codes, "_EXAMPLES_AT_ONCE", 10)
    options = {"gaussians": 2, "use_labels": use_labels, "lexicon": simulated.root / "lexicon.txt"}
    one, three = (artic.train(many, kind, jobs=jobs, **options) for jobs in (1, 3))
    assert one.hmms.digest == three.hmms.digest
    assert one.record == three.record


@pytest.mark.parametrize("job", [artic.decode, artic.align])
def test_written_results_are_the_same_for_any_jobs(many, trained, tmp_path, monkeypatch, job):
    for module in (outputs, hypotheses):
        monkeypatch.setattr(module, "FILES_PER_PROCESS", 10)
    written = []
    for jobs in (1, 3):
        job(trained("hmm"), many, out := tmp_path / str(jobs), jobs=jobs)
        written.append({p.relative_to(out): p.read_bytes() for p in out.rglob("*") if p.is_file()})
    assert written[0] == written[1]
    assert len(written[0]) > 96


@forking
def test_processes_keep_the_order_and_hand_errors_back():
    def fail(item):
        if item == 150:
            raise artic.InputError("a bad file")

    with start_workers(2) as threads:
        workers = threads.in_processes()
        items, places = zip(*workers.map(lambda i: (i, os.getpid()), range(200)), strict=True)
        assert items == tuple(range(200))
        assert os.getpid() not in places[1:]
        with pytest.raises(artic.InputError, match="a bad file"):
            list(workers.map(fail, range(200)))
        with pytest.raises(ArticError, match="fewer --jobs"):
            list(workers.map(lambda i: i == 99 and os.kill(os.getpid(), 9), range(200)))


@forking
@pytest.mark.parametrize("number", ["SIGKILL", "SIGINT"])
def test_no_process_outlives_a_stopped_command(number):
    script = """if True:
        import signal, time
        from artic.core.workers import start_workers
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with start_workers(3) as workers:
            for count, _ in enumerate(workers.in_processes().map(time.sleep, [0.01] * 100_000)):
                count == 5 and print(flush=True)
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, number))
        process.communicate(timeout=60)  # The pipes close only once every process has ended.
    assert process.returncode == -getattr(signal, number)


@forking
def test_threads_take_over_where_processes_cannot_be_started(monkeypatch):
    forks = iter([os.fork])

    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", lambda: next(forks, refuse)())
    with start_workers(3) as workers:
        assert list(workers.in_processes().map(abs, range(200))) == list(range(200))
    assert not multiprocessing.active_children()
