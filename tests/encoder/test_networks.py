"""The forward passes, against those of the transformers package."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artic.core.audio import Audio
from artic.features import hidden_states as module
from artic.features.checkpoints import read_checkpoint
from artic.features.hidden_states import MARGIN, hidden_states, plan_windows

torch = pytest.importorskip("torch")

from artic.features.networks import base  # noqa: E402
from artic.features.networks.wav2vec2 import Wav2Vec2  # noqa: E402
from artic.features.networks.whisper import Whisper  # noqa: E402

LARGE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
FAMILIES = [
    ("Wav2Vec2ForCTC", {}),
    ("Wav2Vec2Model", LARGE),
    ("HubertModel", {"feat_proj_layer_norm": False, "conv_bias": True}),
    ("WavLMModel", {"num_buckets": 16, "max_bucket_distance": 40}),
    ("WavLMForCTC", LARGE | {"num_conv_pos_embeddings": 15}),
]


@pytest.fixture
def arithmetic(monkeypatch):
    def choose(dtype, device="cpu"):
        monkeypatch.setattr(base, "choose_arithmetic", lambda: (torch.device(device), dtype))

    choose(torch.float32)
    return choose


def standardised(states):
    states = torch.stack(states)
    return torch.nn.functional.layer_norm(states, states.shape[-1:]).detach().numpy()


@pytest.mark.parametrize(("name", "settings"), FAMILIES)
def test_waveform_models_equal_transformers(build_encoder, noise, arithmetic, name, settings):
    from transformers import AutoFeatureExtractor

    folder, model = build_encoder(name, jitter=0.2, **settings)
    batch = [noise(1.713, seed).samples * (seed + 1) + 0.01 for seed in range(2)]
    inputs = AutoFeatureExtractor.from_pretrained(folder)(batch, sampling_rate=16_000)
    found = model(torch.tensor(np.array(inputs.input_values)), output_hidden_states=True)
    network = Wav2Vec2(read_checkpoint(folder), 2)
    expected = standardised(found.hidden_states[:3])
    np.testing.assert_allclose(network.run(np.array(batch), [0, 1, 2]), expected, atol=4e-3)
    assert not any(name.startswith("encoder.layers.2.") for name in network.weights)


@pytest.mark.parametrize("bands", [80, 128])
def test_whisper_equals_transformers_on_a_full_input(build_encoder, noise, arithmetic, bands):
    from transformers import WhisperFeatureExtractor

    folder, model = build_encoder(jitter=0.2, num_mel_bins=bands)
    samples = np.pad(noise(1.5).samples, (400, 0))
    samples *= 0.5 / np.abs(samples).max()
    spectra = WhisperFeatureExtractor(bands)(samples, sampling_rate=16_000).input_features
    # The reference takes only 30 s, so it is cut down to the 96 frames that we fill up to.
    encoder = model.get_encoder()
    encoder.config.max_source_positions = 96
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(
        encoder.embed_positions.weight[:96]
    )
    found = encoder(torch.tensor(np.array(spectra))[..., :192], output_hidden_states=True)
    states = Whisper(read_checkpoint(folder), 2).run(3 * np.pad(samples, (200, 0))[None], [0, 1, 2])
    assert states.shape == (3, 1, 76, 64)
    np.testing.assert_allclose(states, standardised(found.hidden_states[:3])[:, :, :76], atol=5e-3)


@pytest.mark.parametrize(("name", "kind"), [("WhisperModel", Whisper), ("WavLMModel", Wav2Vec2)])
def test_bfloat16_stays_close(build_encoder, noise, arithmetic, name, kind):
    checkpoint, samples = read_checkpoint(build_encoder(name, jitter=0.05)[0]), noise(1).samples
    exact = kind(checkpoint, 3).run(samples[None], [3]).astype(float)
    arithmetic(torch.bfloat16)
    assert 0 < np.std(kind(checkpoint, 3).run(samples[None], [3]) - exact) < 0.03


@pytest.mark.parametrize(("name", "kind"), [("WhisperModel", Whisper), ("WavLMModel", Wav2Vec2)])
def test_every_tensor_follows_the_device(build_encoder, arithmetic, name, kind):
    """torch's meta device stands in for a GPU: it refuses tensors that were left on the CPU."""
    arithmetic(torch.float32, "meta")
    network = kind(read_checkpoint(build_encoder(name)[0]), 2)
    states = network._hidden_states(torch.empty(network.batch_size, 16_080, device="meta"))
    assert (states[2].device.type, *states[2].shape[:2]) == ("meta", 8, 50)


def test_a_gpu_is_preferred(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert base.choose_arithmetic()[0].type == "cuda"


def test_the_users_threads_are_left_as_they_were(tiny, identify, noise):
    before = torch.get_num_threads()
    module._load.cache_clear()
    torch.set_num_threads(3)
    hidden_states(identify(tiny), noise(0.2), [1])
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    module._load.cache_clear()
    assert after == 3


@pytest.mark.parametrize("name", ["WhisperModel", "Wav2Vec2Model"])
@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_a_frame_is_centred_on_its_time(build_encoder, identify, name, rate):
    folder, _ = build_encoder(name, num_conv_pos_embeddings=1, feat_extract_norm="layer")
    times = np.arange(rate) / rate
    click = np.exp(-(((times - 0.51) / 0.003) ** 2)) * np.sin(6000 * times)
    (states,) = hidden_states(identify(folder), Audio(click, rate), [0])
    change = np.linalg.norm(states - states[10], axis=1)[5:45].astype(float)
    assert len(states) == 50
    assert abs(np.average(np.arange(5, 45), weights=change) - 25) < 0.3


@given(st.integers(1, 200_000))
def test_windows_cover_every_frame_once_with_context(n_frames):
    length, starts, joins = plan_windows(n_frames, 0.02)
    assert (starts[0], starts[-1] + length, joins[0], joins[-1]) == (0, n_frames, 0, n_frames)
    assert length <= 1250
    assert (np.diff(joins) > 0).all()
    assert (joins[1:-1] - starts[1:] >= MARGIN / 0.02).all()
    assert (starts[:-1] + length - joins[1:-1] >= MARGIN / 0.02).all()


@pytest.mark.parametrize("batch_size", [1, 3])
def test_windows_join_into_the_whole(build_encoder, identify, noise, monkeypatch, batch_size):
    """Without attention or normalisation over time, windows must change nothing."""
    folder, _ = build_encoder("Wav2Vec2Model", **LARGE)
    (folder / "preprocessor_config.json").write_text('{"do_normalize": false}')
    monkeypatch.setenv("ARTIC_CACHE_GB", "0")
    encoder, audio = identify(folder), noise(61.234)
    module._load(encoder, 0, None).batch_size = batch_size
    (joined,) = hidden_states(encoder, audio, [0])
    monkeypatch.setattr(module, "WHOLE", 100)
    np.testing.assert_allclose(joined, hidden_states(encoder, audio, [0])[0], atol=0.05)


@pytest.mark.parametrize("seconds", [0.01, 24.99, 25.01, 31])
def test_any_length_of_digital_silence_is_finite(tiny, identify, seconds):
    (states,) = hidden_states(identify(tiny), Audio(np.zeros(round(seconds * 16e3)), 16_000), [3])
    assert len(states) == np.ceil(seconds * 50)
    assert np.isfinite(states).all()
