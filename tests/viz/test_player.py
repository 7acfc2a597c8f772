"""The player, driven in headless Chromium."""

import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from artic import InputError, Recording
from artic.core.audio import Audio
from artic.core.labels import Interval, Labels, Point
from artic.viz import read_clip, sensor_colours, write_player

# The middle of the pixels that have exactly one colour, which is a sensor's dot.
FIND_DOT = """([id, hex]) => {
  const canvas = document.getElementById(id);
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const rgba = [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)).concat(255);
  const has = (p) => rgba.every((value, k) => data[4 * p + k] === value);
  let [x, y, n] = [0, 0, 0];
  for (let p = 0; p < data.length / 4; p++) {
    if (has(p) && [2, -2, 2 * width, -2 * width].every((step) => has(p + step))) {
      [x, y, n] = [x + (p % width), y + Math.floor(p / width), n + 1];
    }
  }
  return n ? [x / n, y / n] : null;
}"""
UNDER_WAY = re.compile(r"^(0\.[1-9]|1)")
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH, or its path in $CHROMIUM")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab that must end without a console error, a dialog or a request."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.set_default_timeout(15_000)
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("blob:", "data:"))
            or request.is_navigation_request()
            or faults.append(request.url)
        ),
    )
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    def show(source, **options):
        write_player(source, tmp_path / "player.html", **options)
        page.goto((tmp_path / "player.html").as_uri())
        page.wait_for_selector("#clock:not(:empty)")

    return show


def clock(page):
    page.evaluate(TWO_FRAMES)
    return float(page.inner_text("#clock").split()[0])


def seek(page, time):
    page.evaluate(f"seek.value = {time}; seek.dispatchEvent(new Event('input'))")
    assert clock(page) == pytest.approx(time, abs=1e-3)


def dot(page, sensor, canvas="side"):
    page.evaluate(TWO_FRAMES)
    found = page.evaluate(FIND_DOT, [canvas, sensor_colours([sensor])[sensor]])
    return found and np.array(found)


def test_play_follows_the_sound_and_pauses(show, page, said):
    show(said)
    page.select_option("#speed", "0.25")
    page.click("#play")
    page.locator("#clock", has_text=UNDER_WAY).wait_for()
    page.click("#play")
    stopped = clock(page)
    assert page.evaluate("document.querySelector('audio').currentTime") == pytest.approx(
        stopped, abs=0.06
    )
    page.wait_for_timeout(100)
    assert clock(page) == stopped > 0


def test_a_click_on_a_label_plays_just_that_in_slow_motion(show, page, said):
    show(said)
    start, end, _ = next(phone for phone in said.phones if phone.label == "m")
    page.select_option("#speed", "0.25")
    page.click(".tier button:text-is('m')")
    page.wait_for_selector(f"#clock:text-is('{end:.3f} s')")
    sound = page.evaluate("a = document.querySelector('audio'); [a.duration, a.playbackRate]")
    assert sound == pytest.approx([end - start, 0.25], abs=1e-3)


def test_seeking_moves_the_sensors_on_equal_axes_with_lips_in_front(show, page, circles):
    show(circles)
    seen = {}
    for time in (0, 0.25, 0.5, 0.75):
        seek(page, time)
        seen[time] = dot(page, "lower_lip")
    scale = (dot(page, "lower_lip") - dot(page, "tongue_back")) / [60, 25]
    assert scale[0] > 0
    assert scale[1] == pytest.approx(scale[0], rel=0.02)
    assert (seen[0] - seen[0.5]) / scale == pytest.approx([10, 0], abs=0.4)
    assert (seen[0.25] - seen[0.75]) / scale == pytest.approx([0, -10], abs=0.4)


def test_dragging_turns_the_3d_view_alone(show, page, circles):
    show(circles)
    before = [dot(page, "lower_lip", canvas) for canvas in ("space", "side")]
    page.hover("#space")
    page.mouse.down()
    page.mouse.move(500, 250, steps=3)
    page.mouse.up()
    assert np.linalg.norm(dot(page, "lower_lip", "space") - before[0]) > 20
    assert (dot(page, "lower_lip") == before[1]).all()


def test_a_sensor_vanishes_in_its_gap(show, page, circles):
    positions = circles.positions.copy()
    positions[80:120, 1] = np.nan
    show(replace(circles, positions=positions))
    page.select_option("#component", "speed")
    seek(page, 0.5)
    assert dot(page, "tongue_tip") is None
    assert dot(page, "tongue_back") is not None


def test_labels_stay_text(show, page, circles):
    text = "</script><b>ʃ &amp; $data<!--"
    named = replace(circles, sensors=(text, "b", "c"))
    show(named, labels={text: (Interval(0, 1, text),)}, title=text)
    assert page.locator("h1, .tier > *").all_text_contents() == [text] * 3
    assert page.title() == text


def test_a_click_on_a_point_plays_around_it(show, page, circles):
    show(circles, labels=Labels({}, {"marks": (Point(0.4, "burst"),)}))
    page.click("text=burst")
    page.wait_for_selector("#clock:text-is('0.500 s')")


def test_a_notebook_shows_the_player(page, said):
    page.set_content(read_clip(said)._repr_html_())
    player = page.frame_locator("iframe")
    player.locator("#play").click()
    player.locator("#clock", has_text=UNDER_WAY).wait_for()
    assert player.locator("h1").inner_text() == "blue moon (simulated)"


def test_five_minutes_put_only_the_labels_on_show_into_the_page(show, page, circles):
    long = replace(circles, positions=np.tile(circles.positions, (300, 1, 1)))
    show(long, labels=tuple(Interval(n / 10, (n + 1) / 10, str(n)) for n in range(3000)))
    seek(page, 250.05)
    assert page.inner_text("button.current") == "2500"
    assert page.locator(".tier button").count() < 100


def test_five_seconds_of_noise_on_24_sensors_stay_small(tmp_path):
    rng = np.random.default_rng(0)
    recording = Recording(rng.normal(0, 9, (6250, 24, 3)), 1250.0, tuple(map(str, range(24))))
    audio = Audio(rng.uniform(-1, 1, 5 * 96_000), 96_000)
    write_player(recording, tmp_path / "a.html", audio=audio)
    assert (tmp_path / "a.html").stat().st_size < 1e6


def test_over_an_hour_is_refused(circles, tmp_path):
    with pytest.raises(InputError, match="--start"):
        write_player(replace(circles, rate=0.05), tmp_path / "a.html")
