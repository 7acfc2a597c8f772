"""Time every picture of simulated sweeps of 5 s and 5 minutes, and the player in Chromium.

Run as ``python benchmarks/pictures.py``. The player's frame rate needs playwright, and Chromium
on PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from timing import time_artic, time_command

from artic.ema_io.audio import write_audio
from artic.ema_io.carstens import write_ag500
from artic.simulate.session import write_session
from artic.simulate.utterances import simulate_utterance

# Plays for three seconds, and then drags the cursor across the whole utterance.
_MEASURE = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const timed = async (count, action) => {
    const gaps = [];
    for (let i = 0, last = await frame(); i < count; i++) {
      action(i / count);
      const now = await frame();
      gaps.push(now - last);
      last = now;
    }
    return [1000 * count / gaps.reduce((a, b) => a + b), Math.max(...gaps)];
  };
  play.click();
  const playing = await timed(180, () => {});
  const seeking = await timed(60, (part) => {
    seek.value = part * seek.max;
    seek.dispatchEvent(new Event("input"));
  });
  return [playing, seeking];
}"""


def write_sweep(folder: Path, n_phrases: int) -> Path:
    """Write one long utterance into a simulated session, and return its sweep."""
    write_session(folder, n_utterances=1)
    said = simulate_utterance("blue moon " * n_phrases)
    sweep = folder / "fsim0" / "0001.pos"
    write_ag500(sweep, said.recording)
    write_audio(sweep.with_suffix(".wav"), said.audio)
    rows = "".join(f"{start:.3f} {end:.3f} {label}\n" for start, end, label in said.phones)
    sweep.with_suffix(".lab").write_text(rows)
    print(f"\nA sweep of {said.recording.duration:.1f} s, with {len(said.phones)} phones")
    return sweep


def time_player(page_file: Path) -> None:
    """Print how soon the player opens and how smoothly it runs, without a graphics card."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(page_file.as_uri())
        opened = page.evaluate(
            "async () => { while (!clock.textContent) await new Promise(requestAnimationFrame);"
            "return performance.now() }"
        )
        page.click("h1")
        results = page.evaluate(_MEASURE)
        browser.close()
    print(f"  player opens in {opened / 1000:.2f} s")
    for name, (rate, longest) in zip(("playing", "seeking"), results, strict=True):
        print(f"  {name}: {rate:.0f} frames a second, longest frame {longest:.0f} ms")


def main() -> None:
    """Print the timings, each also as a multiple of what pyvista needs for one sphere."""
    with tempfile.TemporaryDirectory() as scratch:
        sphere = (
            "import pyvista as pv; p = pv.Plotter(off_screen=True, window_size=[1800, 1200]); "
            "p.add_mesh(pv.Sphere()); p.screenshot()"
        )
        floor = min(time_command([sys.executable, "-c", sphere]) for _ in range(2)).wall
        print(f"pyvista starts and renders one sphere in {floor:.2f} s")
        for n_phrases, suffixes in [(7, "png pdf html gif mp4"), (460, "png pdf html")]:
            sweep = write_sweep(Path(scratch, str(n_phrases)), n_phrases)
            for suffix in suffixes.split():
                out = Path(scratch, f"picture.{suffix}")
                wall, cpu, _ = time_artic("plot", sweep, "--out", out, repeats=2)
                megabytes = out.stat().st_size / 1e6
                print(
                    f"  {suffix:4} {wall:5.2f} s {wall / floor:5.1f}x, {cpu:5.2f} s of processor, "
                    f"{megabytes:5.2f} MB"
                )
            if shutil.which("chromium"):
                time_player(Path(scratch, "picture.html"))


if __name__ == "__main__":
    main()
