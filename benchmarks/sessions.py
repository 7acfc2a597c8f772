"""Speed, memory and accuracy of checking and cleaning.

    python benchmarks/sessions.py [speed] [memory] [faults] [head]

The last two need the real recordings in $ARTIC_DATA. Times are CPU seconds on one thread.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import signal

import artic
from artic import sessions
from artic.ema_io.audio import write_audio
from artic.kinematics.gaps import fill_gaps
from artic.kinematics.head import apply_track, fit_head_template, track_head
from artic.simulate.utterances import simulate_utterance

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import planting

RATE = 250


def write_raw(folder: Path, n_sweeps: int, seconds: float) -> None:
    """Write simulated 16-channel sweeps with a moving head, a fault in each, and audio."""
    rng, n_samples = np.random.default_rng(0), round(seconds * RATE)
    said = [simulate_utterance(rate=RATE, seed=seed) for seed in range(12)]
    columns = [*range(12), 0, 1, 2, 4]
    for number in range(n_sweeps):
        one = said[number % len(said)]
        n = one.recording.n_samples
        rows = np.abs((np.arange(n_samples) + n - 1) % (2 * n - 2) - n + 1)  # There and back.
        positions = one.recording.positions[rows][:, columns]
        positions[:, 12:, 1] += 10
        orientations = one.recording.orientations[rows][:, columns]
        names = tuple(f"ch{n}" for n in range(1, 17))
        sweep = artic.Recording(positions, RATE, names, orientations=orientations)
        sweep = planting.move_head(sweep, phase=number)
        sweep = planting.plant_fault(sweep, planting.KINDS[number % 4], number % 16, rng)[0]
        planting.write_ag501(folder / f"{number:04d}.pos", sweep)
        samples = np.resize(one.audio.samples, round(seconds * one.audio.rate))
        write_audio(folder / f"{number:04d}.wav", replace(one.audio, samples=samples))


def speed(work: Path) -> None:
    """Time one hour, as commands and as calls, against one pass of scipy's filter."""
    hour = np.random.default_rng(0).normal(size=(3600 * RATE, 48))
    sections = signal.butter(4, 25, fs=RATE, output="sos")
    passes = []
    for _ in range(3):
        start = time.process_time()
        signal.sosfiltfilt(sections, hour, axis=0)
        passes.append(time.process_time() - start)
    print(f"sosfiltfilt over one hour of 48 columns: {(unit := min(passes)):.2f} s")
    write_raw(work / "warm", 4, 4)
    sessions.check_corpus(work / "warm", work / "warm_check")
    sessions.clean_corpus(work / "warm", work / "warm_clean")
    for n_sweeps in (1, 60, 360, 900):
        write_raw(raw := work / "hour" / "raw", n_sweeps, 3600 / n_sweeps)
        commands, calls = [], []
        for name, call in (("check", sessions.check_corpus), ("clean", sessions.clean_corpus)):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = ["-m", "artic", name, raw, "--out", raw.parent / name, "--jobs", "1"]
            subprocess.run([sys.executable, *command], check=True, capture_output=True)
            commands.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
            shutil.rmtree(raw.parent / name)
            start = time.process_time()
            call(raw, raw.parent / name, jobs=1)
            calls.append(time.process_time() - start)
        print(
            f"{n_sweeps:4} sweeps: commands {commands[0]:.1f} + {commands[1]:.1f} s = "
            f"{sum(commands) / unit:.1f} passes; calls {sum(calls) / unit:.1f} passes"
        )
        shutil.rmtree(raw.parent)


def memory(work: Path) -> None:
    """Print the peak of allocated memory for more and more sweeps."""
    for n_sweeps in (2, 36, 360):
        write_raw(raw := work / str(n_sweeps), n_sweeps, 10)
        tracemalloc.start()
        sessions.check_corpus(raw, jobs=1)
        sessions.clean_corpus(raw, work / f"clean{n_sweeps}", jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        if n_sweeps > 2:  # The first round loads the kernels.
            print(f"{n_sweeps:4} sweeps of 10 s: {peak / 2**20:.0f} MB")


def faults(work: Path) -> None:
    """Plant faults in real sweeps, and gaps to see how well they are filled."""
    corpus = artic.read_corpus(Path(os.environ["ARTIC_DATA"]) / "mandarin_ema")
    print(f"flagged as recorded: {sessions.check_corpus(corpus).flagged:.2%}")
    planted = planting.plant_in_corpus(corpus, work / "planted")
    result = sessions.check_corpus(work / "planted")
    print(f"{len(planted)} planted; found: {planting.found_by_kind(planted, result.flags)}")
    seconds = sum(7 * utterance.read_recording().duration for utterance in corpus)
    share = sum(end - start for *_, start, end, _ in planted) / seconds
    print(f"flagged: {result.flagged:.2%}, of which planted: {share:.2%}")
    for gap in (0.02, 0.04, 0.08):
        errors = []
        for utterance in corpus:
            true = utterance.read_recording().positions[:, :7]
            cut = (np.arange(len(true)) + 50) % 100 < round(gap * RATE)
            filled = fill_gaps(np.where(cut[:, None, None], np.nan, true), RATE, 1)
            errors.append(np.linalg.norm(filled - true, axis=2)[cut].ravel())
        print(f"gaps of {gap} s: 99% within {np.nanquantile(np.concatenate(errors), 0.99):.2f} mm")


def head(work: Path) -> None:
    """Remove planted and real head movement, and rebuild another lab's bite plane."""
    formats = Path(os.environ["ARTIC_DATA"]) / "formats"
    real = artic.read_recording(formats / "ag501/ema2wav/0023.pos")
    moved, template = planting.move_head(real), fit_head_template([real], real.sensors[:3])
    corrected = apply_track(moved, template, track_head(moved, template))
    left = np.nanmax(np.linalg.norm(corrected.positions - real.positions, axis=2))
    print(f"planted 10 degrees and 10 mm: at most {left:.3f} mm is left")
    for row in sessions.clean_corpus(
        planting.berkeley(formats, work / "raw"), work / "b"
    ).references:
        print("Berkeley {reference}: {before_mm:.2f} mm RMS, then {after_mm:.2f}".format(**row))
    pair = json.loads((formats / "expected.json").read_text())["bite_plate_pairs"][0]
    print(f"bite plate: within {planting.bite_plate_error(formats, pair, work):.2f} mm")


def main() -> None:
    """Run the parts that the command line names, or all."""
    for part in (speed, memory, faults, head):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as work:
                part(Path(work))


if __name__ == "__main__":
    main()
