"""How fast a long recording is read, beside the least that reading its bytes can cost.

    python benchmarks/formats.py [--minutes 60] [--only NAME]

Binary formats are compared with ``numpy.fromfile`` plus one copy, and text formats with
``pandas.read_csv``. Times are CPU seconds, the best of a few runs, on files in the page cache.
The movement is simulated.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from timing import time_artic

import artic
from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.recording import Recording
from artic.ema_io import carstens, est, hdf5, mview, recording_tables, ssff
from artic.ema_io.audio import write_audio

N_UTTERANCES = 10_000


def simulate(seconds: float, rate: float, n_sensors: int, n_values: int = 3) -> Array:
    """Return (time, sensor, value) smooth movement."""
    rng = np.random.default_rng(0)
    centres, speeds = rng.uniform(-60, 60, (2, n_sensors, n_values)).astype(np.float32)
    times = np.arange(round(seconds * rate), dtype=np.float32)[:, None, None] / np.float32(rate)
    return centres + 8 * np.sin(times * speeds / 4)


def sweep(seconds: float, rate: float, names: int | tuple[str, ...]) -> Recording:
    """Return a simulated recording."""
    names = tuple(f"s{i}" for i in range(names)) if isinstance(names, int) else names
    return Recording(simulate(seconds, rate, len(names)), rate, names)


def write_rows(path: Path, header: str, form: str, rows: Array) -> None:
    """Write a text table."""
    with path.open("w") as file:
        file.write(header)
        for block in np.array_split(rows, len(rows) // 1000 + 1):
            file.write((form * len(block)) % tuple(block.ravel().tolist()))


def write_ag501(path: Path, seconds: float) -> None:
    """Write 16 channels at 250 Hz, of which four are unused."""
    values = simulate(seconds, 250, 16, 7)
    values[:, 12:] = 0
    header = b"AG50xDATA_V003\n00000402\nNumberOfChannels=16\nSamplingFrequencyHz=250\n"
    path.write_bytes(header.ljust(402, b"\0") + values.tobytes())


def write_ag501_text(path: Path, seconds: float) -> None:
    """Write the text export of 16 channels."""
    form = "\t".join((["%.2f"] * 6 + ["0.00"]) * 16) + "\n"
    write_rows(path, "", form, simulate(seconds, 250, 16, 6).reshape(-1, 96))


def write_mview_with_sound(path: Path, seconds: float) -> None:
    """Write eight sensors at 100 Hz with sound at 22.05 kHz."""
    audio = Audio(np.zeros(round(seconds * 22_050), np.float32), 22_050)
    mview.write_mview(path, sweep(seconds, 100, 8), audio=audio)


def write_ndi(path: Path, seconds: float) -> None:
    """Write eight sensors at 200 Hz, with states in words."""
    values = simulate(seconds, 200, 8, 8).astype(float)
    values[..., 0] = 4 * np.arange(len(values))[:, None]
    values[..., 1:5] /= 100
    values[:, 1:, 4] = 0
    header = "".join(f"\tP{i}\tFrame\tState\tQ0\tQx\tQy\tQz\tTx\tTy\tTz" for i in range(8))
    form = "".join(f"\tP{i}\t%d\tOK" + "\t%.7f" * 4 + "\t%.3f" * 3 for i in range(8))
    rows = np.column_stack([np.arange(len(values)) / 200.16, values.reshape(-1, 64)])
    write_rows(path, f"Wav Time{header}\n", f"%.6f{form}\n", rows)


def write_microbeam(path: Path, seconds: float) -> None:
    """Write eight pellets."""
    values = 1000 * simulate(seconds, 145.645, 8, 2).reshape(-1, 16)
    rows = np.column_stack([6866 * np.arange(len(values)), values])
    write_rows(path, "", "\t".join(["%d"] * 17) + "\n", rows)


def write_mocha_text(path: Path, seconds: float) -> None:
    """Write MOCHA's 22 columns."""
    values = 100 * simulate(seconds, 500, 10, 2).reshape(-1, 20)
    rows = np.column_stack([np.arange(len(values)) / 500, values])
    write_rows(path, "", "%.3f 1" + " %.2f" * 20 + "\n", rows)


# The name, the file, its writer, and for text the separator.
CASES: list[tuple[str, str, Callable[[Path, float], object], str | None]] = [
    ("AG501", "a.pos", write_ag501, None),
    ("AG500", "a.pos", lambda p, s: carstens.write_ag500(p, sweep(s, 200, 12)), None),
    (
        "EST, MOCHA",
        "a.ema",
        lambda p, s: est.write_mocha(p, sweep(s, 500, est.MOCHA_SENSORS)),
        None,
    ),
    ("SSFF", "a.ssff", lambda p, s: ssff.write_ssff(p, sweep(s, 250, 16)), None),
    ("MVIEW", "a.mat", lambda p, s: mview.write_mview(p, sweep(s, 250, 16)), None),
    ("MVIEW, sound", "a.mat", write_mview_with_sound, None),
    ("HDF5", "a.h5", lambda p, s: hdf5.write_hdf5(p, sweep(s, 250, 16)), None),
    ("AG501 text", "a.txt", write_ag501_text, "\t"),
    ("NDI Wave", "a.tsv", write_ndi, "\t"),
    ("microbeam", "a.txy", write_microbeam, "\t"),
    ("MOCHA text", "a.ema", write_mocha_text, " "),
    ("CSV", "a.csv", lambda p, s: recording_tables.write_csv(p, sweep(s, 250, 16)), ","),
]


def best_times(jobs: list[Callable[[], object]], n_runs: int) -> list[float]:
    """Return the least CPU time of each job. The jobs take turns."""
    best = [np.inf] * len(jobs)
    for _ in range(n_runs):
        for index, job in enumerate(jobs):
            start = time.process_time()
            result = job()
            best[index] = min(best[index], time.process_time() - start)
            del result
    return best


def compare(
    path: Path, separator: str | None, read: Callable[[Path], object] = artic.read_recording
) -> list[float]:
    """Return the time of artic and that of the baseline."""

    def baseline() -> object:
        if separator:
            return pd.read_csv(path, sep=separator)
        return np.fromfile(path, np.uint8).copy()

    return best_times([lambda: read(path), baseline], 2 if separator else 5)


def time_corpus(folder: Path) -> None:
    """Print how long it takes to list a corpus, and to check its headers."""
    write_audio(folder / "one.wav", Audio(np.zeros(1600, np.float32), 16_000))
    write_ag501(folder / "one.pos", 0.1)
    (folder / "one.lab").write_text("0 0.1 a\n")
    (folder / "one.txt").write_text("a\n")
    for number in range(N_UTTERANCES):
        (home := folder / "corpus" / f"s{number % 20}").mkdir(parents=True, exist_ok=True)
        for suffix in (".wav", ".pos", ".lab", ".txt"):
            (home / f"{number}{suffix}").hardlink_to(folder / f"one{suffix}")
    (listing,) = best_times([lambda: artic.read_corpus(folder / "corpus")], 3)
    whole = time_artic("info", folder / "corpus", repeats=3).cpu
    print(f"{N_UTTERANCES} utterances: listed in {listing:.2f} s; artic info takes {whole:.2f} s")


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--only", nargs="+", help="Names of formats, or corpus.")
    options = parser.parse_args()
    print(f"{'format':12}{'MB':>6}{'artic':>9}{'baseline':>10}{'ratio':>7}  artic info on 10 s")
    with tempfile.TemporaryDirectory() as name:
        for title, file, write, separator in CASES:
            if options.only and title not in options.only:
                continue
            write(path := Path(name) / file, 60 * options.minutes)
            size, (ours, theirs) = path.stat().st_size / 1e6, compare(path, separator)
            write(path, 10)
            row = f"{title:12}{size:6.0f}{ours:7.2f} s{theirs:8.2f} s{ours / theirs:7.2f}"
            print(f"{row}  {time_artic('info', path, repeats=3).cpu:.2f} s", flush=True)
        if not options.only or "AG501" in options.only:
            write_ag501(path := Path(name) / "a.pos", 60 * options.minutes)
            ours, theirs = compare(path, None, lambda path: artic.read_recording(path).orientations)
            print(f"AG501 with orientations, which are computed on first use: {ours / theirs:.2f}")
        if not options.only or "corpus" in options.only:
            time_corpus(Path(name))


if __name__ == "__main__":
    main()
