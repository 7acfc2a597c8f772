import numpy as np
import pytest

from artic.core.audio import Audio
from artic.features.checkpoints import read_checkpoint
from artic.features.hidden_states import Pretrained
from artic.simulate.session import write_session

WAVEFORM = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "conv_dim": (16,) * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 4,
}
WHISPER = {
    "d_model": 64,
    "encoder_layers": 3,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": 48,
    "decoder_layers": 1,
    "decoder_attention_heads": 2,
    "decoder_ffn_dim": 8,
}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """Give each test an empty cache, and none of the user's settings."""
    monkeypatch.setenv("ARTIC_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ARTIC_CACHE_GB", raising=False)
    monkeypatch.delenv("ARTIC_ENCODER", raising=False)
    return tmp_path / "cache" / "features"


@pytest.fixture(scope="session")
def build_encoder(tmp_path_factory):
    """Return a function that saves a tiny random model, and returns its folder and the model."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

    def build(name="WhisperForConditionalGeneration", seed=0, jitter=0.0, **settings):
        kind, is_whisper = getattr(transformers, name), name.startswith("Whisper")
        torch.manual_seed(seed)
        model = kind(kind.config_class(**(WHISPER if is_whisper else WAVEFORM) | settings)).eval()
        with torch.no_grad():  # Otherwise every bias is 0 and every gain 1, which hides mistakes.
            for values in model.parameters():
                values += jitter * torch.randn_like(values)
            if is_whisper and not jitter:
                model.get_encoder().embed_positions.weight *= 0
        model.save_pretrained(folder := tmp_path_factory.mktemp("encoder"))
        extractor = "WhisperFeatureExtractor" if is_whisper else "Wav2Vec2FeatureExtractor"
        getattr(transformers, extractor)().save_pretrained(folder)
        return folder, model

    return build


@pytest.fixture(scope="session")
def tiny(build_encoder):
    """The folder of a random Whisper, whose layers are little more than a map of the spectrum."""
    return build_encoder()[0]


@pytest.fixture(scope="session")
def identify():
    def identify(folder, **options):
        found = read_checkpoint(folder)
        return Pretrained(found.name, None, found.digest(), *found.framing, **options)

    return identify


@pytest.fixture(scope="session")
def noise():
    def noise(seconds, seed=0, rate=16_000):
        samples = np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate))
        swell = np.sin(np.arange(len(samples)) * 9 / rate) ** 2 + 0.01
        return Audio((samples * swell).astype(np.float32), rate)

    return noise


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    return write_session(tmp_path_factory.mktemp("spoken"), n_utterances=24)
