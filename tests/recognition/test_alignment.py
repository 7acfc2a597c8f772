import csv
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import textgrid

import artic
from artic.simulate.speakers import Speaker
from artic.simulate.utterances import simulate_utterance

VOICE = Speaker("fsim0", 155.0, 200.0)


def save(folder, name, samples, text):
    folder.mkdir(exist_ok=True)
    soundfile.write(folder / f"{name}.wav", samples, 16_000)
    (folder / f"{name}.txt").write_text(text)


def spoken(tier):
    return [token for token in tier if token.label not in ("", "sil")]


def starts(tier, shift=0.0):
    return np.array([token.start + shift for token in spoken(tier)])


@pytest.mark.parametrize("rate", [1.0, 0.4])
def test_words_and_phones_lie_where_they_were_planted(trained, tmp_path, rate):
    said = simulate_utterance(speaker=Speaker("fsim0", 155.0, 200.0, rate), seed=77)
    save(tmp_path / "in", "a", said.audio.samples, said.text.title() + "!")
    found = artic.align(trained("hmm"), tmp_path / "in", tmp_path / "out")["a"]
    assert [token.label for token in spoken(found.words)] == said.text.split()
    assert np.median(np.abs(starts(found.phones) - starts(said.phones))) < 0.015 / rate
    grid = textgrid.TextGrid.fromFile(tmp_path / "out/a.TextGrid")
    assert grid.getNames() == ["words", "phones"]
    assert grid.maxTime == pytest.approx(said.audio.duration, abs=1e-4)


def test_unspoken_words_are_left_out_and_a_wrong_transcript_has_low_confidence(trained, tmp_path):
    said, other = (simulate_utterance(speaker=VOICE, seed=seed) for seed in (5, 6))
    words = said.text.split()
    save(tmp_path / "in", "right", said.audio.samples, said.text)
    save(
        tmp_path / "in",
        "padded",
        said.audio.samples,
        " ".join([*words[:2], "blue moon", *words[2:]]),
    )
    save(tmp_path / "in", "wrong", said.audio.samples, other.text)
    found = artic.align(trained("hmm"), tmp_path / "in", tmp_path / "out")
    assert (found["right"].omitted, found["padded"].omitted) == ((), ("blue", "moon"))
    np.testing.assert_allclose(starts(found["padded"].words), starts(found["right"].words))
    assert found["wrong"].confidence < 0.5 < found["right"].confidence
    rows = list(csv.DictReader((tmp_path / "out/alignment.csv").read_text().splitlines()))
    assert rows[0]["id"] == "wrong"


def test_a_ten_minute_file_with_long_pauses(trained, tmp_path):
    sentences = [simulate_utterance(speaker=VOICE, seed=100 + seed) for seed in range(20)]
    rng, pieces, truth, words = np.random.default_rng(0), [], [], []
    while (seconds := sum(map(len, pieces)) / 16_000) < 600:
        said = sentences[rng.integers(20)]
        truth += starts(said.words, seconds).tolist()
        words += said.text.split()
        pause = 30 if len(pieces) == 100 else 0.5
        pieces += [
            said.audio.samples,
            rng.normal(0, said.audio.samples[:800].std(), int(pause * 16_000)),
        ]
    save(tmp_path / "in", "long", np.concatenate(pieces), " ".join(words))
    found = artic.align(trained("hmm"), tmp_path / "in")["long"]
    assert len(found.omitted) <= len(words) // 100
    nearest = np.abs(starts(found.words)[:, None] - truth).min(axis=0)
    assert np.quantile(nearest, 0.9) < 0.05


def test_unknown_words_are_listed_in_one_message(trained, tmp_path):
    samples = simulate_utterance("blue moon").audio.samples
    save(tmp_path / "in", "a", samples, "blue zork")
    save(tmp_path / "in", "b", samples, "frobnitz moon zork")
    with pytest.raises(artic.InputError, match="2 of the words: frobnitz, zork"):
        artic.align(trained("hmm"), tmp_path / "in")
    save(tmp_path / "in", "c", samples, "blue moon")
    found = artic.align(trained("hmm"), tmp_path / "in")
    assert list(found.alignments) == ["c"]
    assert found.skipped[0].count == 2


def test_the_variant_that_was_spoken_is_chosen(trained, tmp_path):
    said = simulate_utterance("blue moon", speaker=VOICE)
    save(tmp_path / "in", "a", said.audio.samples, said.text)
    (tmp_path / "lexicon.txt").write_text("BLUE S IY1\nBLUE(2) B L UW1\nmoon m uw n\nmoon t aa t\n")
    found = artic.align(trained("hmm"), tmp_path / "in", lexicon=tmp_path / "lexicon.txt")["a"]
    assert [token.label for token in spoken(found.phones)] == ["b", "l", "uw", "m", "uw", "n"]


def test_a_grid_that_someone_corrected_is_never_replaced(trained, tmp_path):
    save(tmp_path / "in", "a", simulate_utterance("blue moon").audio.samples, "blue moon")
    for _ in range(2):
        artic.align(trained("hmm"), tmp_path / "in", tmp_path / "out")
    grid = tmp_path / "out/a.TextGrid"
    grid.write_text(corrected := grid.read_text().replace("moon", "noon"))
    with pytest.raises(artic.InputError, match="edited since"):
        artic.align(trained("hmm"), tmp_path / "in", tmp_path / "out")
    assert grid.read_text() == corrected


def test_aligning_a_few_again_keeps_the_rows_of_the_others(trained, simulated, tmp_path, caplog):
    ids, table = list(simulated.by_id)[:6], tmp_path / "aligned/alignment.csv"
    artic.align(trained("hmm"), simulated, table.parent, only=ids)
    before = table.read_text().splitlines()
    artic.align(trained("hmm"), simulated, table.parent, only=ids[:2])
    assert sorted(table.read_text().splitlines()) == sorted(before)
    for some in (ids, ids[:2]):
        artic.decode(trained("hmm"), simulated, tmp_path / "decoded", only=some)
    assert "4 files of an earlier run" in caplog.text


def test_an_utterance_that_now_fails_keeps_no_old_alignment(trained, simulated, tmp_path):
    first, second = simulated.utterances[:2]
    artic.align(trained("hmm"), replace(simulated, utterances=(first, second)), tmp_path)
    spoilt = replace(simulated, utterances=(first, replace(second, transcript=None)))
    artic.align(trained("hmm"), spoilt, tmp_path)
    assert second.id not in (tmp_path / "alignment.csv").read_text()
    assert [path.stem for path in tmp_path.rglob("*.TextGrid")] == ["0001"]
