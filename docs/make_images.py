"""Remake the manual's pictures: ``python docs/make_images.py``.

It runs the gallery scripts in examples/, photographs the player with playwright and the Chromium
on PATH, and makes each picture small.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

root = Path(__file__).resolve().parents[1]
out = root / "docs" / "images"
with tempfile.TemporaryDirectory() as scratch:
    for script in ("gallery_sweep.py", "gallery_corpus.py"):
        subprocess.run([sys.executable, root / "examples" / script, scratch], check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 860})
        page.goto(Path(scratch, "player.html").as_uri())
        page.click("#spectrogram", position={"x": 400, "y": 40})
        page.screenshot(path=Path(scratch, "player.png"))
    for path in Path(scratch).glob("*.png"):
        picture = Image.open(path).convert("RGB")
        if path.stem not in ("tongue", "side", "player"):  # Flat figures have 300 dots an inch.
            size = (picture.width * 2 // 5, picture.height * 2 // 5)
            picture = picture.resize(size, Image.Resampling.BOX)
        small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, 2, dither=Image.Dither.NONE)
        small.save(out / path.name, optimize=True)
    shutil.copy(Path(scratch, "film.gif"), out)
