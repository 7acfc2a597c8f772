"""Time and peak memory as a corpus grows to 30 hours, a one-hour recording, and two cores.

Run ``python benchmarks/scale.py [HOURS...] [JOB...]``. The corpora are one simulated session
of ten minutes, repeated through links.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from timing import Cost, time_artic

import artic
from artic.cli.printing import print_table
from artic.simulate.session import write_session


def repeat_session(session: artic.Corpus, folder: Path, n_times: int) -> Path:
    """Return a corpus in which so many speakers are links to the simulated one."""
    folder.mkdir()
    (folder / "session.toml").symlink_to(session.root / "session.toml")
    for index in range(n_times):
        (folder / f"speaker{index}").symlink_to(session.root / "fsim0", target_is_directory=True)
    return folder


def _join(session: artic.Corpus, folder: Path, n_times: int) -> Path:
    folder.mkdir()
    samples = np.concatenate([utterance.read_audio().samples for utterance in session])
    soundfile.write(folder / "long.wav", np.tile(samples, n_times), 16_000)
    (folder / "long.txt").write_text(" ".join([u.read_text() for u in session] * n_times))
    return folder


def _run(command: list[object], jobs: int) -> Cost:
    """Every run writes anew, since replacing results costs more."""
    with TemporaryDirectory() as out:
        return time_artic(*command, "--out", Path(out, "new"), "--jobs", jobs, watch=True)


def _row(job: str, hours: float, command: list[object]) -> dict[str, str]:
    one, two = (_run(command, jobs) for jobs in (1, 2))
    row = {
        "job": job,
        "hours": f"{hours:g}",
        "s an hour, one core": f"{one.wall / hours:.1f}",
        "two cores against one": f"{one.wall / two.wall:.2f}x",
        "peak MB": f"{max(one.peak, two.peak):.0f}",
    }
    print(*row.values(), file=sys.stderr)
    return row


def main(*arguments: str) -> None:
    """Print a row for each job and size."""
    sizes = [word for word in arguments if word[0].isdigit()]
    chosen = set(arguments) - set(sizes)
    with TemporaryDirectory() as name:
        work = Path(name)
        session = write_session(work / "session", n_utterances=200)
        per_hour = 3600 / sum(utterance.read_audio().duration for utterance in session)
        model, lexicon = work / "model.h5", ["--lexicon", session.root / "lexicon.txt"]
        artic.decode(artic.train(session, out=model), session)

        def jobs(corpus: Path) -> dict[str, list[object]]:
            train = ["train", corpus]
            every = {
                "train hmm": train,
                "train from transcripts": [*train, "--ignore-labels", *lexicon],
                "train dbn-a": [*train, "--model", "dbn-a"],
                "train triphone": [*train, "--model", "triphone"],
                "adapt": ["adapt", model, corpus],
                "decode": ["decode", model, corpus],
                "align": ["align", model, corpus, *lexicon],
            }
            return {job: command for job, command in every.items() if job in chosen or not chosen}

        long = jobs(_join(session, work / "long", round(per_hour)))
        for command in jobs(session.root).values():
            _run(command, 1)  # Compiles.
        rows = [_row(f"{k}, one file", 1, long[k]) for k in long if k in ("decode", "align")]
        for hours in map(float, sizes or (3, 30)):
            corpus = repeat_session(session, work / f"{hours:g}", round(per_hour * hours))
            rows += [_row(job, hours, command) for job, command in jobs(corpus).items()]
    print_table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
