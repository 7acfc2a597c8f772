// Ties the panels to the controls. Nothing is drawn unless something has changed.

const FIRST_SPAN = 8;
const LEAST_SPAN = 0.1;

function start(clip) {
  byId("status").hidden = true;
  document.querySelector("main").hidden = false;
  const transport = new Transport(clip);
  const timeline = new Timeline(clip, (from, to) => update(transport.play(from, to)));
  const space = new Mouth(byId("space"), clip, "oblique");
  const side = new Mouth(byId("side"), clip, "side");
  const panels = [timeline, space, side];
  const stale = new Set();
  let span;
  let requested = false;

  function update() {
    if (!requested) requestAnimationFrame(draw);
    requested = true;
  }

  function redraw(...changed) {
    for (const panel of changed) stale.add(panel);
    update();
  }

  // Shows `length` seconds, with the cursor at this part of the width.
  function show(length, part) {
    length = Math.min(Math.max(length, LEAST_SPAN), clip.end - clip.start);
    const from = clamp(transport.time - part * length, clip.start, clip.end - length);
    span = [from, from + length];
    redraw(...panels);
  }

  function draw() {
    transport.tick();
    const { time, playing } = transport;
    if (time < span[0] - 1e-6 || time > span[1] + 1e-6) show(span[1] - span[0], playing ? 0.02 : 0.5);
    for (const panel of stale) panel.layOut(span);
    stale.clear();
    const pose = clip.poseAt(time);
    for (const panel of panels) panel.draw(time, pose);
    byId("seek").value = time;
    byId("clock").textContent = `${time.toFixed(3)} s`;
    byId("play").textContent = playing ? "Pause" : "Play";
    requested = false;
    if (playing) update();
  }

  function toggle() {
    const { time, playing } = transport;
    if (playing) transport.pause();
    else transport.play(clip.start, clip.end, time < clip.end - 0.01 ? time : clip.start);
    update();
  }

  function onDrag(element, action) {
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      let last = event;
      element.onpointermove = (next) => {
        action(next, next.clientX - last.clientX, next.clientY - last.clientY);
        last = next;
      };
      action(event, 0, 0);
    };
    element.onlostpointercapture = () => (element.onpointermove = null);
  }

  function turn(across, down) {
    space.turn -= across / 120;
    space.tilt = clamp(space.tilt + down / 120, -Math.PI / 2, Math.PI / 2);
    redraw(space);
  }

  const seek = (time) => update(transport.seek(time));
  byId("play").onclick = toggle;
  byId("speed").onchange = ({ target }) => transport.setSpeed(+target.value);
  byId("loop").onchange = ({ target }) => (transport.repeat = target.checked);
  Object.assign(byId("seek"), { min: clip.start, max: clip.end });
  byId("seek").oninput = ({ target }) => seek(+target.value);
  byId("closer").onclick = () => show((span[1] - span[0]) / 2, 0.5);
  byId("further").onclick = () => show((span[1] - span[0]) * 2, 0.5);
  for (const axis of clip.flat ? [2, 0] : [2, 0, 1]) byId("component").add(new Option(clip.axes[axis], axis));
  byId("component").add(new Option("speed"));
  byId("component").onchange = ({ target }) => {
    timeline.component = target.value;
    redraw(timeline);
  };
  for (const button of document.querySelectorAll("[data-view]")) {
    button.onclick = () => {
      [space.turn, space.tilt] = VIEWS[button.dataset.view];
      redraw(space);
    };
  }
  onDrag(byId("space"), (_, across, down) => turn(across, down));
  for (const id of ["spectrogram", "traces"]) onDrag(byId(id), (event) => seek(timeline.timeAt(event.offsetX)));
  document.onkeydown = (event) => {
    const { key, target } = event;
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
    if (event.altKey || event.ctrlKey || event.metaKey || target.matches("select, #loop")) return;
    if (key === " ") toggle();
    else if (arrow && target.matches("#space:focus-visible")) turn(12 * arrow[0], 12 * arrow[1]);
    else if (arrow?.[0]) seek(transport.time + arrow[0] * (event.shiftKey ? 0.1 : 0.01));
    else return;
    event.preventDefault();
  };
  show(FIRST_SPAN, 0);
  new ResizeObserver(() => redraw(...panels)).observe(byId("views"));
}

try {
  start(await readClip());
} catch (error) {
  byId("status").hidden = false;
  byId("status").textContent = `This browser cannot run the player (${error.message}). Use a current one.`;
}
