"""A real Dask scheduler with two worker processes, all on loopback."""

import os
import socket
from pathlib import Path

import numpy as np
import pytest

import artic
from artic.core.cluster import Cluster

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


@pytest.fixture(scope="module")
def local():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as started:
        yield started


def tasks_run(local):
    return sum(p.state_counts["memory"] for p in local.scheduler.task_prefixes.values())


def means_of(model):
    return model.hmms.emissions.streams[0].means


def test_the_commands_give_what_a_local_run_gives(local, run_artic, simulated, tmp_path):
    corpus, model = Path(os.path.relpath(simulated.root, tmp_path)), tmp_path / "m.h5"
    expected, counts = artic.train(simulated, gaussians=4), [tasks_run(local)]
    for command in (
        ["train", corpus, "--gaussians", 4, "--out", model],
        ["decode", model, corpus, "--out", "out"],
    ):
        run_artic(*command, "--scheduler", local.scheduler_address, cwd=tmp_path)
        counts.append(tasks_run(local))
    assert np.diff(counts).min() > 15
    np.testing.assert_array_equal(means_of(artic.read_model(model)), means_of(expected))
    artic.decode(expected, simulated, tmp_path / "here")
    assert (tmp_path / "out/hypotheses.txt").read_text() == (
        tmp_path / "here/hypotheses.txt"
    ).read_text()


def test_a_worker_that_is_killed_mid_run_changes_nothing(local, simulated, monkeypatch):
    real, calls, killed = Cluster.map, [], []

    def killing(self, *arguments, **options):
        results = real(self, *arguments, **options)
        calls.append(1)
        if len(calls) == 4:
            holding = self._client.has_what()
            busiest = max(holding, key=lambda address: len(holding[address]))
            killed.append(self._client.run(os.getpid, workers=[busiest])[busiest])
            os.kill(killed[0], 9)
        return results

    monkeypatch.setattr(Cluster, "map", killing)
    with artic.cluster(local.scheduler_address):
        model = artic.train(simulated, gaussians=4)
    assert killed
    np.testing.assert_array_equal(means_of(model), means_of(artic.train(simulated, gaussians=4)))


def test_words_a_grid_and_the_search_equal_local_runs(local, trained, simulated, simulated_lists):
    train, test = simulated_lists[0][:12], simulated_lists[1][:3]
    jobs = [
        lambda: artic.decode(
            trained("hmm"), simulated, only=test, lexicon=simulated.root / "lexicon.txt"
        ),
        lambda: (
            artic.compare_codebooks(
                simulated, only=train, test=test, components=[4], codes=[2]
            ).results
        ),
        lambda: (
            artic.search_topology(
                simulated, only=train, fitness=test, generations=2, gaussians=2
            ).shapes
        ),
    ]
    for job in jobs:
        before = tasks_run(local)
        with artic.cluster(local.scheduler_address):
            remote = job()
        assert tasks_run(local) > before
        assert remote == job()


def test_a_scheduler_that_does_not_answer_gets_a_clear_message(monkeypatch):
    monkeypatch.setattr("artic.core.cluster._CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(artic.ArticError, match="No Dask scheduler answers"),
            artic.cluster(address),
        ):
            pass
