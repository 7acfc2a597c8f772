import numpy as np
import pytest
import soundfile

from artic.ema_io.audio import read_audio


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
def test_an_empty_first_channel_is_passed_over(tmp_path, subtype):
    hiss = np.random.default_rng(0).uniform(-2e-4, 2e-4, 800)
    voice, pulses = 0.02 * np.sin(np.arange(800) / 5), np.arange(800) % 100 == 0
    path = tmp_path / "a.wav"
    soundfile.write(path, np.column_stack([hiss, voice, 0.9 * pulses]), 16000, subtype)
    np.testing.assert_allclose(read_audio(path).samples, voice, atol=1e-4)
    np.testing.assert_allclose(read_audio(path, channel=1).samples, hiss, atol=1e-4)
