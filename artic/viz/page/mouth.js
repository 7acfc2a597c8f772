// The mouth in parallel projection. Seen from the side, it is the midsagittal view.

const VIEWS = { oblique: [0.62, 0.33], side: [0, 0], top: [0, Math.PI / 2] };
const TRAIL_SECONDS = 0.25;
const MAX_PATH_POINTS = 1000;
const MARGIN = 46;

class Mouth {
  constructor(canvas, clip, view) {
    Object.assign(this, { canvas, clip, backdrop: document.createElement("canvas") });
    [this.turn, this.tilt] = VIEWS[view];
  }

  // Draws what stays put while the cursor moves: the box, the palate and the paths in a span.
  layOut(span) {
    const { clip, canvas } = this;
    const [width, height] = (this.size = [canvas.clientWidth, canvas.clientHeight]);
    this.pen = freshPen(canvas);
    const pen = freshPen(this.backdrop, width, height);
    this.aim(width, height);
    this.drawBox(pen);
    if (clip.palate) {
      const points = clip.palate.map(this.project);
      stroke(pen, points, clip.colours.bone, 3);
      const [x, y] = points.reduce((a, b) => (b[1] < a[1] ? b : a));
      write(pen, "palate", x, y - 10, clip.colours.muted);
    }
    pen.globalAlpha = 0.3;
    for (const sensor of clip.sensors) stroke(pen, this.pathOf(sensor, ...span), sensor.colour, 1);
  }

  aim(width, height) {
    const [cos, sin] = [Math.cos(this.turn), Math.sin(this.turn)];
    const right = [cos, sin, 0];
    const up = [-sin * Math.sin(this.tilt), cos * Math.sin(this.tilt), Math.cos(this.tilt)];
    this.towards = [sin * Math.cos(this.tilt), -cos * Math.cos(this.tilt), Math.sin(this.tilt)];
    const [low, high] = this.clip.box;
    const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    const reach = (way) => dot(way.map(Math.abs), high.map((value, axis) => value - low[axis]));
    const middle = high.map((value, axis) => (value + low[axis]) / 2);
    const scale = Math.min((width - 2 * MARGIN) / reach(right), (height - 1.7 * MARGIN) / reach(up));
    const x = width / 2 + 12 - scale * dot(middle, right);
    const y = height / 2 - 8 + scale * dot(middle, up);
    this.project = (p) => [x + scale * dot(p, right), y - scale * dot(p, up), dot(p, this.towards)];
  }

  drawBox(pen) {
    const { box, colours, axes } = this.clip;
    const line = (point, axis) => box.map((end) => this.project(point.with(axis, end[axis])));
    const far = [0, 1, 2].map((axis) => box[+(this.towards[axis] < 0)][axis]);
    for (const axis of [0, 1, 2]) {
      const others = [0, 1, 2].filter((other) => other !== axis);
      const [from, to] = line(far, axis);
      const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
      const ticks = ticksOf(box[0][axis], box[1][axis], Math.max(1, length / 30), 10);
      for (const tick of [box[0][axis], ...ticks, box[1][axis]]) {
        for (const other of others) stroke(pen, line(far.with(axis, tick), other), "#e6e6e6", 1);
      }
      if (length < 40) continue;
      // Numbers go on the box's outermost edge, under it or to its left.
      const along = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
      const sign = Math.abs(along[0]) < 0.01 ? Math.sign(along[1]) : Math.sign(along[0]);
      const out = [-along[1] * sign, along[0] * sign];
      const distance = (point) => this.project(point)[0] * out[0] + this.project(point)[1] * out[1];
      const edge = box
        .flatMap((a) => box.map((b) => far.with(others[0], a[others[0]]).with(others[1], b[others[1]])))
        .reduce((a, b) => (distance(b) > distance(a) ? b : a));
      const beside = (value, gap) => {
        const [x, y] = this.project(edge.with(axis, value));
        return [x + gap * out[0], y + gap * out[1]];
      };
      for (const tick of ticks.filter((value) => value > box[0][axis] && value < box[1][axis])) {
        write(pen, String(tick).replace("-", "\u2212"), ...beside(tick, 15), colours.muted);
      }
      pen.save();
      pen.translate(...beside((box[0][axis] + box[1][axis]) / 2, 35));
      const backwards = along[0] < -0.01;
      pen.rotate(Math.atan2(along[1], along[0]) + backwards * Math.PI);
      const title = `${axes[axis]} (mm)`;
      write(pen, backwards ? `\u2190 ${title}` : `${title} \u2192`, 0, 0, colours.ink);
      pen.restore();
    }
    if (this.clip.bitePlane) {
      const ring = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]];
      const corners = ring.map(([i, j]) => this.project([box[i][0], box[j][1], 0]));
      stroke(pen, corners, "#aaa", 1);
      write(pen, "bite plane", corners[0][0] + 4, corners[0][1] - 8, colours.muted, "left");
    }
  }

  // A long path is thinned, but every gap in it stays a gap.
  pathOf({ path }, from, to) {
    const [first, last] = this.clip.samplesIn(from, to);
    const stride = Math.ceil((last - first + 1) / MAX_PATH_POINTS);
    const points = [];
    for (let i = first; i <= last; i++) {
      const wanted = Number.isNaN(path[0][i]) ? !Number.isNaN(path[0][i - 1]) : i % stride === 0;
      if (wanted) points.push(this.project([path[0][i], path[1][i], path[2][i]]));
    }
    return points;
  }

  draw(time, pose) {
    const { clip, pen } = this;
    pen.clearRect(0, 0, ...this.size);
    pen.drawImage(this.backdrop, 0, 0, ...this.size);
    for (const sensor of clip.sensors) {
      stroke(pen, this.pathOf(sensor, time - TRAIL_SECONDS, time - 1 / clip.rate), sensor.colour, 2);
    }
    const points = pose.map(this.project);
    for (const { part, sensors, weights, colour } of clip.curves) {
      const mix = (row, k) => row.reduce((sum, weight, i) => sum + weight * points[sensors[i]][k], 0);
      stroke(pen, weights.map((row) => [mix(row, 0), mix(row, 1)]), colour, { tongue: 6, lips: 2, jaw: 1 }[part]);
    }
    const present = [...points.keys()].filter((index) => !Number.isNaN(points[index][0]));
    for (const index of present.sort((a, b) => points[a][2] - points[b][2])) {
      pen.beginPath();
      pen.arc(points[index][0], points[index][1], 5.5, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: clip.sensors[index].colour, strokeStyle: "#fff", lineWidth: 1.5 });
      pen.fill();
      pen.stroke();
    }
  }
}
