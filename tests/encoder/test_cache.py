import os
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from artic.core.audio import Audio
from artic.core.errors import ArticError
from artic.features import hidden_states as module
from artic.features.cache import Cache, make_key, open_cache
from artic.features.hidden_states import hidden_states

VALUES = np.arange(500, dtype=np.float16).reshape(50, 10)


def key(number):
    return make_key(str(number), VALUES)


def test_an_entry_comes_back_and_only_its_owner_can_read_it(cache_folder, caplog):
    open_cache().write(key(0), VALUES)
    assert f"cached in {cache_folder}" in caplog.text
    np.testing.assert_array_equal(open_cache().read(key(0)), VALUES, strict=True)
    assert open_cache().read(key(1)) is None
    if os.name == "posix":
        modes = [stat.S_IMODE(p.stat().st_mode) for p in (cache_folder, *cache_folder.iterdir())]
        assert modes == [0o700, 0o600]


@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[:-7], lambda b: b[:-1] + b"\1"])
def test_a_damaged_entry_is_absent(cache_folder, spoil):
    open_cache().write(key(0), VALUES)
    (path,) = cache_folder.iterdir()
    path.write_bytes(spoil(path.read_bytes()))
    assert open_cache().read(key(0)) is None


def test_the_longest_unused_go_and_other_files_stay(tmp_path):
    (own := tmp_path / "my.features").write_bytes(bytes(50_000))
    cache = Cache(tmp_path, 20_000)
    for number in range(60):
        cache.write(key(number), VALUES)
        os.utime(tmp_path / f"{key(number)}.features", (number, number))
        assert cache.read(key(0)) is not None
        assert sum(p.stat().st_size for p in tmp_path.iterdir() if p != own) <= 20_000
    assert [cache.read(key(n)) is not None for n in (1, 30, 55, 59)] == [False, False, True, True]
    assert own.exists()


def test_writers_and_readers_at_once_see_whole_entries(tmp_path):
    def work(number):
        cache = Cache(tmp_path, 12_000)
        cache.write(key(number % 20), VALUES + number % 20)
        found = cache.read(key((number + 1) % 20))
        return found is None or np.array_equal(found, VALUES + (number + 1) % 20)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))


def test_a_cache_that_cannot_be_written_warns_once(tmp_path, caplog):
    (tmp_path / "file").write_text("x")
    cache = Cache(tmp_path / "file" / "features", 1e9)
    for number in range(3):
        cache.write(key(number), VALUES)
    assert cache.read(key(0)) is None
    assert caplog.text.count("not being cached") == 1


def test_a_limit_of_nothing_writes_nothing(cache_folder, monkeypatch):
    monkeypatch.setenv("ARTIC_CACHE_GB", "0")
    open_cache().write(key(0), VALUES)
    assert not cache_folder.parent.exists()
    for text in ("lots", "-1", "nan"):
        monkeypatch.setenv("ARTIC_CACHE_GB", text)
        with pytest.raises(ArticError, match="ARTIC_CACHE_GB must be a number"):
            open_cache()


def test_only_the_same_sound_and_encoder_share_an_entry(tiny, identify, noise, monkeypatch):
    encoder, audio = identify(tiny), noise(0.5)
    first = hidden_states(encoder, audio, [1, 3])

    def refuse(*arguments):
        raise LookupError

    monkeypatch.setattr(module, "_load", refuse)
    copy = replace(encoder, name="elsewhere")
    np.testing.assert_array_equal(hidden_states(copy, noise(0.5), [3]), first[1:])
    changed = audio.samples.copy()
    changed[4000] += 1e-4
    for arguments in [
        (encoder, Audio(changed, 16_000), [1]),
        (encoder, Audio(audio.samples, 22_050), [1]),
        (encoder, audio, [1, 2]),
        (replace(encoder, digest="other"), audio, [1]),
        (replace(encoder, rate=8000), audio, [1]),
    ]:
        with pytest.raises(LookupError):
            hidden_states(*arguments)
