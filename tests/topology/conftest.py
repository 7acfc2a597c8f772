import pytest

from artic.simulate.phones import PHONES
from artic.simulate.session import write_session

DURATIONS = {"aa": 0.3, "iy": 0.3, "s": 0.3, "t": 0.035, "p": 0.035, "k": 0.035}


@pytest.fixture(scope="session")
def planted_at_length(tmp_path_factory):
    """One simulated speaker who drags three phones out and rushes three others."""
    words = "top pot sock keep tea see mop lock moon shoe clock soup noon cool shop sheep".split()  # noqa: SIM905
    texts = [" ".join(words[(n * step + n // 16) % 16] for step in (1, 3, 7)) for n in range(120)]
    with pytest.MonkeyPatch.context() as patch:
        for phone, duration in DURATIONS.items():
            patch.setitem(PHONES, phone, PHONES[phone]._replace(duration=duration))
        corpus = write_session(
            tmp_path_factory.mktemp("planted") / "corpus", n_utterances=120, texts=texts, noise=10
        )
    return corpus


@pytest.fixture(scope="session")
def planted(planted_at_length):
    return planted_at_length.select(list(planted_at_length.by_id)[:48])
