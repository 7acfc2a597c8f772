"""Finding encoders. The hub is a stand-in that fills a real download cache."""

import json
import shutil

import numpy as np
import pytest

import artic
from artic.core.errors import ArticError
from artic.features import checkpoints
from artic.features import hidden_states as module
from artic.features.checkpoints import find_checkpoint
from artic.features.hidden_states import hidden_states
from artic.features.sources import choose_source

COMMIT = "ab" * 20


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch, caplog):
    """Serve the tiny encoder as lab/tiny, and return the list of requests."""
    client, requests = pytest.importorskip("huggingface_hub"), []
    home = tmp_path / "hub" / "models--lab--tiny"

    def download(repository, name, revision):
        assert "Downloading the encoder " + repository in caplog.text
        requests.append((repository, name, revision))
        if repository != "lab/tiny":
            raise FileNotFoundError
        for folder in (home / "refs", home / "snapshots" / COMMIT):
            folder.mkdir(parents=True, exist_ok=True)
        (home / "refs" / "main").write_text(COMMIT)
        return shutil.copy(tiny / name, home / "snapshots" / COMMIT)

    monkeypatch.setattr(client.constants, "HF_HUB_CACHE", str(home.parent))
    monkeypatch.setattr(client, "hf_hub_download", download)
    module._load.cache_clear()
    return requests


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy")


def test_a_download_is_announced_and_happens_once(hub, spoken, caplog):
    source = choose_source(spoken, "ssl", "lab/tiny")
    assert (source.pretrained.name, source.pretrained.revision) == ("lab/tiny", COMMIT)
    assert [revision for *_, revision in hub] == [None, COMMIT, COMMIT]
    choose_source(spoken, "ssl", "lab/tiny", [0])
    assert len(hub) == 3
    assert caplog.text.count("Downloading") == 1


def test_a_model_fetches_its_own_revision(hub, spoken, tmp_path, monkeypatch):
    source = choose_source(spoken, "ssl", "lab/tiny")
    shutil.rmtree(tmp_path / "hub")
    module._load.cache_clear()
    monkeypatch.setenv("ARTIC_CACHE_GB", "0")
    source.extract(spoken.utterances[0])
    assert [revision for *_, revision in hub[3:]] == [COMMIT] * 3


def test_nothing_else_downloads(hub, spoken, tiny, monkeypatch):
    artic.train(spoken, gaussians=1)
    choose_source(spoken, "ssl", str(tiny))
    with pytest.raises(ArticError, match="only --features ssl"):
        artic.train(spoken, encoder="lab/tiny")
    monkeypatch.chdir(tiny.parent)
    for name in (f"{tiny}-gone", f"{tiny.name}/gone", "../gone", "gone", ""):
        with pytest.raises(ArticError, match="There is no folder"):
            choose_source(spoken, "ssl", name)
    monkeypatch.setenv("ARTIC_ENCODER", str(tiny))
    assert choose_source(spoken, "ssl").pretrained.name == str(tiny.resolve())
    assert not hub


def test_a_failed_download_ends_the_job_at_once(hub, spoken):
    with pytest.raises(ArticError, match=r"whisper-small cannot be downloaded.*ARTIC_ENCODER"):
        artic.train(spoken, features="ssl")
    ((_, _, revision),) = hub
    assert len(revision) == 40


def test_a_changed_or_moved_encoder_is_noticed(copy, build_encoder, identify, noise, monkeypatch):
    encoder, moved = identify(copy), copy.rename(copy.with_name("moved"))
    for _ in range(2):
        with pytest.raises(ArticError, match="does not hold the encoder"):
            hidden_states(encoder, noise(0.3), [1])
        shutil.copytree(build_encoder(seed=1)[0], copy, dirs_exist_ok=True)
    monkeypatch.setenv("ARTIC_ENCODER", str(moved))
    assert hidden_states(encoder, noise(0.3), [1])[0].shape == (15, 64)


def test_torchs_own_format_gives_the_same_and_holds_only_weights(copy, identify, noise):
    torch = pytest.importorskip("torch")
    weights = pytest.importorskip("safetensors.torch").load_file(copy / "model.safetensors")
    expected = hidden_states(identify(copy), noise(0.3), [2])
    torch.save(weights, copy / "pytorch_model.bin")
    (copy / "model.safetensors").unlink()
    np.testing.assert_array_equal(hidden_states(identify(copy), noise(0.3), [2]), expected)
    torch.save({"not a tensor": copy}, copy / "pytorch_model.bin")
    with pytest.raises(ArticError, match="holds more than weights"):
        hidden_states(identify(copy), noise(0.3), [2])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "is damaged"),
        ("config.json", "", "empty"),
        ("config.json", "[1]", "is damaged"),
        ("config.json", '{"model_type": "wavlm"}', "lacks num_hidden_layers"),
        ("config.json", {"model_type": "bert"}, "of the type bert"),
        ("config.json", {"activation_function": "relu"}, "runs only gelu"),
        ("config.json", {"encoder_layers": 6}, "does not run"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("model.safetensors", "cut short", "is damaged"),
    ],
)
def test_a_bad_folder_gets_one_clear_error(copy, spoken, name, content, message):
    if isinstance(content, dict):
        content = json.dumps(json.loads((copy / name).read_text()) | content)
    (copy / name).unlink() if content is None else (copy / name).write_text(content)
    with pytest.raises(ArticError, match=message):
        choose_source(spoken, "ssl", str(copy))


def test_without_the_extra_the_message_installs_it(monkeypatch):
    monkeypatch.setattr(checkpoints, "find_spec", lambda name: name == "torch")
    with pytest.raises(ArticError, match=r"pip install '\.\[ssl\]'"):
        find_checkpoint("lab/tiny", {})
