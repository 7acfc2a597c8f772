import re
import runpy
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_examples_make_every_picture_of_the_manual(graphics, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["gallery", str(tmp_path)])
    for script in ("gallery_sweep.py", "gallery_corpus.py"):
        runpy.run_path(str(ROOT / "examples" / script))
    shown = set(re.findall(r"\(images/(.+?)\)", (ROOT / "docs/pictures.md").read_text("utf-8")))
    assert shown <= {path.name for path in (ROOT / "docs/images").iterdir()}
    for name in shown - {"player.png"}:
        with Image.open(tmp_path / name) as picture:
            assert (np.asarray(picture.convert("L")) < 200).mean() > 0.01, name
