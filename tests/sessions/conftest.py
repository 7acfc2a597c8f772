import shutil
from dataclasses import replace

import numpy as np
import pytest
from planting import move_head, write_ag501
from scipy.spatial.transform import Rotation

from artic.ema_io.audio import write_audio
from artic.kinematics.rigid import Rigid
from artic.simulate.anatomy import SENSORS
from artic.simulate.utterances import simulate_utterance

NAMES = (*SENSORS, "plate_front", "plate_back", "probe", "ch16")
SESSION = "[sensors]\n" + "".join(f'{n} = "{name}"\n' for n, name in enumerate(NAMES[:15], 1))
SESSION += """
[bite_plate]
sweep = "plate"
front = "plate_front"
back = "plate_back"
above = "nose"
offset = [15, 0, 0]
[palate]
file = "trace.pos"
sensor = "probe"
[groups]
ANNA = "control"
"""
TILT = Rigid(Rotation.from_rotvec([0.1, 0.3, -0.4]).as_matrix(), np.array([30.0, -20, 45]))


def with_tools(recording, **tools):
    positions = np.full((recording.n_samples, 16, 3), np.nan, np.float32)
    axes = np.full_like(positions, 3**-0.5)
    positions[:, :12], axes[:, :12] = recording.positions, recording.orientations
    for name, points in tools.items():
        positions[:, NAMES.index(name)] = points
    return replace(recording, positions=positions, orientations=axes, sensors=NAMES, fit_error=None)


@pytest.fixture(scope="session")
def truth():
    """Simulated utterances by id, in the frame that cleaning should arrive at."""
    texts = ["top map bad pot", "see cup dish big"]
    return {
        f"anna/s{n}": simulate_utterance(texts[n % 2], rate=250, seed=n, noise=0.5)
        for n in range(1, 13)
    }


@pytest.fixture(scope="session")
def raw(truth, tmp_path_factory):
    """A sitting as the device gives it: a tilted, moving head, a bite plate and a palate trace."""
    root = tmp_path_factory.mktemp("corpus") / "raw"
    sweeps = {name: with_tools(said.recording) for name, said in truth.items()}
    said = truth["anna/s1"]
    sweeps["anna/plate"] = with_tools(
        said.recording, plate_front=[15, 0, 0], plate_back=[-20, 0, 0]
    )
    along = np.linspace(0, len(said.palate) - 1, said.recording.n_samples)
    front, up = (np.interp(along, range(len(said.palate)), axis) for axis in said.palate.T)
    sweeps["anna/trace"] = with_tools(said.recording, probe=np.column_stack([front, 0 * up, up]))
    for phase, (name, sweep) in enumerate(sweeps.items()):
        write_ag501(root / f"{name}.pos", move_head(TILT.apply(sweep), phase=phase))
    for name, said in truth.items():
        write_audio(root / f"{name}.wav", said.audio)
        (root / f"{name}.lab").write_text("".join(f"{a} {b} {c}\n" for a, b, c in said.phones))
        (root / f"{name}.txt").write_text(said.text)
    (root / "session.toml").write_text(SESSION)
    return root


@pytest.fixture
def copy(raw, tmp_path):
    return shutil.copytree(raw, tmp_path / "copy")
