import json
import subprocess
import sys

import pytest

import artic


def test_the_commands_go_from_a_folder_to_a_score(run_artic, simulated, tmp_path):
    corpus, model, lists, out = simulated.root, *(tmp_path / n for n in ("m.h5", "lists", "out"))
    run_artic("split", corpus, "--out", lists, "--by", "prompt")
    run_artic("train", corpus, "--list", lists / "train.txt", "--gaussians", 4, "--out", model)
    run_artic("decode", model, corpus, "--list", lists / "test.txt", "--out", out)
    totals = json.loads(run_artic("score", corpus, out, "--json").stdout)
    direct = artic.score(corpus, artic.decode(model, corpus, only=lists / "test.txt"))
    assert totals["frame_accuracy"] == direct.frame_accuracy > 0.7
    assert (totals["error_rate"], totals["n_prompts_seen"]) == (direct.error_rate, 0)
    assert "Commonest errors" in run_artic("score", corpus, out).stdout
    aligning = ["--list", lists / "test.txt", "--lexicon", corpus / "lexicon.txt"]
    assert (
        "confidence" in run_artic("align", model, corpus, *aligning, "--out", tmp_path / "a").stdout
    )
    assert (
        "not a model"
        in run_artic("decode", lists / "test.txt", corpus, "--out", out, status=1).stderr
    )


def test_the_demo_says_that_it_is_simulated_and_is_not_easy(run_artic, tmp_path):
    printed = run_artic("demo", cwd=tmp_path).stdout
    folder = tmp_path / "artic-demo"
    assert "SIMULATED" in printed
    assert (folder / "tongue.png").stat().st_size > 10_000
    assert artic.read_model(folder / "dbn-a.h5").kind == "dbn-a"
    for corpus, decoded in (("ag500", "hmm"), ("ag500", "dbn-a"), ("mocha", "dbn-a-mocha")):
        accuracy = artic.score(folder / corpus, folder / f"decoded-{decoded}").frame_accuracy
        assert 0.7 < accuracy < 0.92
        assert f"{accuracy:.1%}" in printed


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import artic.cli", "numpy numba torch scipy matplotlib"),
        (
            "artic.decode(*sys.argv[1:], only=['fsim0/0001'])",
            "torch pomegranate sklearn matplotlib",
        ),
    ],
)
def test_nothing_heavy_is_loaded_without_need(trained, simulated, tmp_path, code, absent):
    artic.write_model(tmp_path / "m.h5", trained("dbn-a"))
    script = f"import artic, sys; {code}; print(*sys.modules)"
    command = [sys.executable, "-c", script, tmp_path / "m.h5", simulated.root]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not set(absent.split()) & set(loaded)
