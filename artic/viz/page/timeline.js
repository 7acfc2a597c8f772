// The spectrogram, the labels and the traces, on one time axis with one cursor.

const GUTTER = parseFloat(getComputedStyle(document.body).getPropertyValue("--gutter"));
const RULER_HEIGHT = 22;
const LEAST_LABEL_WIDTH = 3;
const AROUND_A_POINT = 0.1; // seconds that a click on it plays to each side

class Timeline {
  constructor(clip, onLabel) {
    Object.assign(this, { clip, onLabel, component: "2", buttons: [] });
    byId("spectrogram").hidden = !clip.audio;
    this.rowHeight = clamp(Math.floor(260 / clip.sensors.length), 26, 56);
    byId("traces").style.height = `${clip.sensors.length * this.rowHeight + RULER_HEIGHT}px`;
    this.rows = clip.tiers.map(({ name }) => {
      const [tier, title, row] = ["div", "span", "div"].map((tag) => document.createElement(tag));
      tier.className = "tier";
      title.textContent = name;
      tier.append(title, row);
      byId("tiers").append(tier);
      return row;
    });
  }

  xOf(time) {
    return GUTTER + ((time - this.from) / (this.to - this.from)) * this.width;
  }

  timeAt(x) {
    return this.from + clamp((x - GUTTER) / this.width, 0, 1) * (this.to - this.from);
  }

  layOut(span) {
    [this.from, this.to] = span;
    this.width = Math.max(1, byId("timeline").clientWidth - GUTTER);
    if (this.clip.audio) this.drawSpectrogram();
    this.drawTraces();
    this.buttons = this.clip.tiers.flatMap((tier, index) => this.placeLabels(tier, this.rows[index]));
  }

  drawSpectrogram() {
    const { audio, start, colours } = this.clip;
    const height = byId("spectrogram").clientHeight;
    const pen = freshPen(byId("spectrogram"));
    const image = spectrogramOf(audio, this.from - start, this.to - start, Math.min(this.width, 1400));
    pen.drawImage(image, GUTTER, 0, this.width, height);
    write(pen, "sound (kHz)", 0, height / 2, colours.muted, "left");
    const top = Math.min(TOP_FREQUENCY, audio.rate / 2) / 1000;
    for (const tick of ticksOf(0.1, top - 0.1, 4)) {
      write(pen, tick, GUTTER - 5, height * (1 - tick / top), colours.muted, "right");
    }
  }

  placeLabels({ intervals }, row) {
    const placed = [];
    let lastPoint = -Infinity;
    for (const [start, end, text] of intervals) {
      const [left, right] = [this.xOf(Math.max(start, this.from)), this.xOf(Math.min(end, this.to))];
      const isPoint = start === end && start >= this.from && start <= this.to;
      if (isPoint ? left - lastPoint < LEAST_LABEL_WIDTH : right - left < LEAST_LABEL_WIDTH) continue;
      if (isPoint) lastPoint = left;
      const margin = isPoint ? AROUND_A_POINT : 0;
      const button = document.createElement("button");
      button.textContent = text;
      button.title = `${text}: ${start.toFixed(3)} to ${end.toFixed(3)} s`;
      Object.assign(button.style, { left: `${left - GUTTER}px`, width: isPoint ? "" : `${right - left}px` });
      button.classList.toggle("point", isPoint);
      button.onclick = () => this.onLabel(start - margin, end + margin);
      placed.push({ start, end, button });
    }
    row.replaceChildren(...placed.map(({ button }) => button));
    return placed;
  }

  // Returns a sensor's values for the chosen component, and their lowest and highest.
  signalOf(sensor) {
    if (this.component !== "speed") {
      return [sensor.path[this.component], ...sensor.range.map((end) => end[this.component])];
    }
    if (!sensor.speed) {
      const [x, y, z] = sensor.path;
      sensor.speed = x.map((here, i) => {
        const a = Number.isFinite(x[i - 1]) ? i - 1 : i;
        const b = Number.isFinite(x[i + 1]) ? i + 1 : i;
        const distance = Math.sqrt((x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 + (z[b] - z[a]) ** 2);
        return 0 * here + (distance * this.clip.rate) / (b - a);
      });
      const sorted = sensor.speed.filter(Number.isFinite).sort();
      sensor.topSpeed = sorted[Math.floor(0.998 * sorted.length)] ?? 0;
    }
    return [sensor.speed, 0, sensor.topSpeed];
  }

  drawTraces() {
    const { clip, rowHeight } = this;
    const { ink, muted, faint } = clip.colours;
    const pen = freshPen(byId("traces"));
    const bottom = clip.sensors.length * rowHeight;
    for (const tick of ticksOf(this.from, this.to, this.width / 70)) {
      const x = this.xOf(tick);
      stroke(pen, [[x, 0], [x, bottom + 3]], "#eee", 1);
      if (x < GUTTER + this.width - 16) write(pen, `${tick} s`, x, bottom + 13, muted);
    }
    const signals = clip.sensors.map((sensor) => this.signalOf(sensor));
    const span = Math.ceil(Math.max(1, ...signals.map(([, low, high]) => high - low)));
    const isSpeed = this.component === "speed";
    write(pen, `a row: ${span} ${isSpeed ? "mm/s" : "mm"}`, 0, bottom + 13, muted, "left");
    signals.forEach(([values, low, high], index) => {
      const { name, colour } = clip.sensors[index];
      const middle = (index + 0.5) * rowHeight;
      const centre = isSpeed ? span / 2 : (low + high) / 2;
      const yOf = (value) => middle - clamp((value - centre) / span, -0.5, 0.5) * rowHeight;
      stroke(pen, [[0, middle + rowHeight / 2], [GUTTER + this.width, middle + rowHeight / 2]], faint, 0.5);
      stroke(pen, [[5, middle], [5.1, middle]], colour, 10);
      write(pen, name, 15, middle, ink, "left", GUTTER - 22);
      stroke(pen, this.traceOf(values, yOf), colour, this.to - this.from > 30 ? 1 : 1.5);
    });
  }

  // With many samples to a pixel, each column keeps its lowest and highest, and its gap.
  traceOf(values, yOf) {
    const { clip } = this;
    const [first, last] = clip.samplesIn(this.from, this.to);
    const stride = Math.max(1, Math.floor((last - first) / this.width));
    const points = [];
    for (let i = first; i <= last; i += stride) {
      const x = Math.max(GUTTER, this.xOf(clip.firstSample + (i + (stride - 1) / 2) / clip.rate));
      let [low, high] = [values[i], values[i]];
      for (let j = i + 1; j < Math.min(i + stride, last + 1); j++) {
        low = Math.min(low, values[j]);
        high = Math.max(high, values[j]);
      }
      if (stride > 3) points.push([x, yOf(low)], [x, yOf(high)]);
      else points.push([x, yOf((low + high) / 2)]);
    }
    return points;
  }

  draw(time) {
    byId("cursor").style.transform = `translateX(${Math.min(this.xOf(time), GUTTER + this.width - 1)}px)`;
    for (const { start, end, button } of this.buttons) {
      button.classList.toggle("current", start <= time && time < end);
    }
  }
}
