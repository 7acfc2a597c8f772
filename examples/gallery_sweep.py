"""Pictures of one simulated sweep: ``python examples/gallery_sweep.py FOLDER``."""

import sys
from pathlib import Path

import artic
from artic.simulate.utterances import simulate_utterance

out = Path(sys.argv[1] if len(sys.argv) > 1 else "gallery")
# With your own data, name the sweep's file instead: sweep = "speaker/0001.pos"
sweep = simulate_utterance("she got cool blue soup", seed=3)

artic.plot(sweep, out / "player.html")
artic.plot(sweep, out / "midsagittal.png", kind="midsagittal", colour="speed")
artic.plot(
    sweep,
    out / "traces.png",
    kind="traces",
    sensors=["tongue_tip", "tongue_back", "lower_lip"],
    landmarks={"tongue_back": ["g"], "lower_lip": ["b"]},
)

# The rest needs OpenGL.
velar = next((start + end) / 2 for start, end, label in sweep.phones if label == "g")
artic.plot(sweep, out / "tongue.png", time=velar, size=(1200, 760))
artic.plot(
    sweep,
    out / "side.png",
    view="side",
    colour="phone",
    phones=["iy", "aa", "uw", "t", "g"],
    sensors=["tongue_tip", "tongue_middle", "tongue_back", "upper_lip", "lower_lip", "jaw"],
    orientations=True,
    bite_plane=True,
    size=(1050, 600),
)
artic.plot(sweep, out / "film.gif", start=0.3, end=1.3, speed=0.5, size=(600, 400))
