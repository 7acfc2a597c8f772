// The utterance, unpacked from the page, and the canvas helpers that every panel uses.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const MISSING = -32768;

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// Gives each sensor a `path`: three Float32Arrays in mm, NaN where a sample is missing.
async function unpackPaths(clip) {
  const packed = new Blob([bytesOf(clip.positions)]).stream();
  const inflated = new Response(packed.pipeThrough(new DecompressionStream("deflate")));
  const steps = new Int16Array(await inflated.arrayBuffer());
  for (let i = 1; i < steps.length; i++) steps[i] += steps[i - 1];
  const n = (clip.nSamples = steps.length / (3 * clip.sensors.length));
  clip.sensors.forEach((sensor, index) => {
    sensor.path = sensor.centre.map((centre, axis) => {
      const values = new Float32Array(n);
      const first = (3 * index + axis) * n;
      for (let i = 0; i < n; i++) {
        const step = steps[first + i];
        values[i] = step === MISSING ? NaN : centre + step * clip.step;
      }
      return values;
    });
  });
}

async function unpackSound(audio) {
  const context = new OfflineAudioContext(1, 1, audio.rate);
  const samples = (await context.decodeAudioData(bytesOf(audio.flac).buffer)).getChannelData(0);
  audio.samples = new Int16Array(samples.length);
  for (let i = 0; i < samples.length; i++) audio.samples[i] = samples[i] * 32767;
}

async function readClip() {
  const clip = JSON.parse(byId("data").textContent);
  await Promise.all([unpackPaths(clip), clip.audio && unpackSound(clip.audio)]);
  clip.sampleAt = (time) => (time - clip.firstSample) * clip.rate;
  clip.samplesIn = (from, to) => [
    Math.max(0, Math.floor(clip.sampleAt(from))),
    Math.min(clip.nSamples - 1, Math.ceil(clip.sampleAt(to))),
  ];
  // Each sensor's position, between samples too, so that slow motion is smooth.
  clip.poseAt = (time) => {
    const exact = clip.sampleAt(time);
    const at = exact < -1 || exact > clip.nSamples ? NaN : clamp(exact, 0, clip.nSamples - 1);
    const [before, after] = [Math.floor(at), Math.ceil(at)];
    return clip.sensors.map(({ path }) =>
      path.map((values) => values[before] + (at - before) * (values[after] - values[before])),
    );
  };
  return clip;
}

// Clears a canvas, and returns a pen that draws in CSS pixels at the screen's resolution.
function freshPen(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.lineCap = "round";
  pen.lineJoin = "bevel";
  return pen;
}

// Draws a line through [x, y] points, and lifts the pen at each one that is missing.
function stroke(pen, points, colour, width) {
  pen.beginPath();
  let down = false;
  for (const [x, y] of points) {
    const present = !Number.isNaN(x + y);
    if (present && !down) pen.moveTo(x, y);
    if (present) pen.lineTo(x, y);
    down = present;
  }
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

function write(pen, text, x, y, colour, align = "center", room = undefined) {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y, room);
}

// Returns about `count` round numbers from `low` to `high`, at least `least` apart.
function ticksOf(low, high, count, least = 0) {
  const rough = Math.max((high - low) / count, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(+(i * step).toFixed(6));
  return ticks;
}
