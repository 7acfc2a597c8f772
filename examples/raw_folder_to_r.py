"""From a folder of raw sweeps to a table for R, on simulated data.

Run as ``python examples/raw_folder_to_r.py [FOLDER]``. The folder must be new.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import artic
from artic.ema_io.carstens import write_ag500
from artic.kinematics.rigid import Rigid
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker


def spoil(utterance: artic.Utterance, number: int) -> None:
    """Let the head nod, and give every third sweep a spike and a dropout."""
    sweep = utterance.read_recording()
    nod = np.outer(5 * np.sin(2 * sweep.times + number), [0, 1, 0])
    sweep = Rigid(Rotation.from_rotvec(nod, degrees=True).as_matrix(), nod[:, ::-1]).apply(sweep)
    positions = sweep.positions.copy()
    if number % 3 == 0:
        positions[90, sweep.sensors.index("tongue_tip")] += 5
        positions[150:180, sweep.sensors.index("lower_lip")] = np.nan
    write_ag500(utterance.articulation.path, replace(sweep, positions=positions))


def main(work: Path) -> None:
    """Make a raw folder, then check, clean, measure and summarise it."""
    speakers = [Speaker("typical"), Speaker("slow", severity=0.7)]
    texts = ["she got bad map top", "see mud cat pot dish"]
    raw = write_session(work / "raw", n_utterances=12, speakers=speakers, texts=texts)
    for number, utterance in enumerate(raw):
        spoil(utterance, number)

    check = artic.check_corpus(work / "raw", work / "check")
    print(f"Flags: {check.counts}. See {check.report}.")

    artic.clean_corpus(work / "raw", work / "clean")

    gestures = artic.measure_corpus(
        work / "clean",
        work / "gestures.csv",
        signals=["p,b,m=lip_aperture", "t,d=tongue_tip_degree"],
        textgrids=work / "landmarks",
    )
    print(f"Tokens: {len(gestures.rows)}. Failed: {gestures.failures}.")
    measures = ["closing_duration", "closing_peak_speed", "closing_stiffness"]
    print(gestures.table.groupby(["signal", "speaker"])[measures].median().round(2).to_string())

    print(f"Summaries: {artic.summarise_corpus(work / 'clean', work / 'summary').report}")
    print(f'In R: d <- subset(read.csv("{(work / "gestures.csv").as_posix()}"), status == "ok")')


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "example_session"))
