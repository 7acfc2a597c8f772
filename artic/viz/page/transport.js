// The clock. With sound it follows the sound; slowed sound keeps its pitch.

function wavOf(samples, rate) {
  const header = new DataView(new ArrayBuffer(44));
  [..."RIFF....WAVEfmt ....................data"].forEach((c, i) => header.setUint8(i, c.charCodeAt(0)));
  const words = { 4: 36 + samples.byteLength, 16: 16, 20: 0x10001, 24: rate, 28: 2 * rate, 32: 0x100002 };
  for (const [at, value] of Object.entries({ ...words, 40: samples.byteLength })) {
    header.setUint32(+at, value, true);
  }
  return new Blob([header, samples], { type: "audio/wav" });
}

class Transport {
  constructor(clip) {
    Object.assign(this, { clip, time: clip.start, speed: 1, repeat: false, playing: false });
    this.sound = document.body.appendChild(new Audio());
  }

  // Plays a stretch from `at`. The sound is cut to the stretch, so nothing after it is heard.
  play(from, to, at = from) {
    const { audio, start, end } = this.clip;
    this.stretch = [Math.max(from, start), Math.min(to, end)];
    this.time = this.origin = clamp(at, ...this.stretch);
    this.playing = true;
    this.lastTick = performance.now();
    this.audible = Boolean(audio);
    if (!audio) return;
    const [first, last] = [this.origin, this.stretch[1]].map((t) => Math.round((t - start) * audio.rate));
    const old = this.sound.src;
    this.sound.src = URL.createObjectURL(wavOf(audio.samples.subarray(first, last), audio.rate));
    URL.revokeObjectURL(old);
    this.setSpeed(this.speed);
    this.sound.play().catch((error) => {
      if (error.name !== "AbortError") this.audible = false;
    });
  }

  pause() {
    this.playing = false;
    this.sound.pause();
  }

  seek(time) {
    this.pause();
    this.time = clamp(time, this.clip.start, this.clip.end);
  }

  setSpeed(speed) {
    this.speed = this.sound.defaultPlaybackRate = this.sound.playbackRate = speed;
  }

  tick() {
    if (!this.playing) return;
    const now = performance.now();
    if (this.audible && !this.sound.error) this.time = this.origin + this.sound.currentTime;
    else this.time += (this.speed * (now - this.lastTick)) / 1000;
    this.lastTick = now;
    if (this.audible && !this.sound.error ? this.sound.ended : this.time >= this.stretch[1]) {
      if (this.repeat) this.play(...this.stretch);
      else this.seek(this.stretch[1]);
    }
  }
}
