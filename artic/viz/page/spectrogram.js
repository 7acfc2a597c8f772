// A wide-band spectrogram of the stretch on show, so its cost does not grow with the recording.

const FFT_SIZE = 256;
const WINDOW_SECONDS = 0.008;
const DYNAMIC_RANGE = 55;
const TOP_FREQUENCY = 8000;
const COSINES = Float32Array.from({ length: FFT_SIZE }, (_, i) => Math.cos((2 * Math.PI * i) / FFT_SIZE));

function transform(real, imaginary) {
  for (let i = 1, j = 0; i < FFT_SIZE; i++) {
    let bit = FFT_SIZE >> 1;
    for (; j & bit; bit >>= 1) j ^= bit;
    j ^= bit;
    if (i < j) [real[i], real[j]] = [real[j], real[i]];
  }
  imaginary.fill(0);
  for (let half = 1; half < FFT_SIZE; half *= 2) {
    for (let k = 0; k < half; k++) {
      const angle = (k * FFT_SIZE) / (2 * half);
      const cos = COSINES[angle];
      const sin = COSINES[angle + FFT_SIZE / 4];
      for (let a = k, b = k + half; a < FFT_SIZE; a += 2 * half, b += 2 * half) {
        const x = real[b] * cos - imaginary[b] * sin;
        const y = real[b] * sin + imaginary[b] * cos;
        real[b] = real[a] - x;
        imaginary[b] = imaginary[a] - y;
        real[a] += x;
        imaginary[a] += y;
      }
    }
  }
}

// Returns decibels, a row for each frequency from the highest down. Times count from the sound's start.
function levelsOf({ samples, rate }, from, to, nColumns) {
  const width = Math.min(FFT_SIZE, Math.round(WINDOW_SECONDS * rate));
  const hann = Float32Array.from({ length: width }, (_, i) => Math.sin((Math.PI * i) / width) ** 2);
  const nRows = Math.floor(Math.min(0.5, TOP_FREQUENCY / rate) * FFT_SIZE);
  const levels = new Float32Array(nRows * nColumns);
  const [real, imaginary] = [new Float32Array(FFT_SIZE), new Float32Array(FFT_SIZE)];
  for (let column = 0; column < nColumns; column++) {
    const first = Math.round((from + ((column + 0.5) / nColumns) * (to - from)) * rate - width / 2);
    real.fill(0);
    for (let i = Math.max(0, 1 - first); i < Math.min(width, samples.length - first); i++) {
      real[i] = hann[i] * (samples[first + i] - 0.95 * samples[first + i - 1]);
    }
    transform(real, imaginary);
    for (let row = 0; row < nRows; row++) {
      const power = real[row] * real[row] + imaginary[row] * imaginary[row];
      levels[(nRows - 1 - row) * nColumns + column] = 10 * Math.log10(power + 1e-3);
    }
  }
  return levels;
}

function spectrogramOf(audio, from, to, nColumns) {
  // One scale for the whole sound, so that a quiet stretch looks quiet.
  audio.top ??= Math.max(60, levelsOf(audio, 0, audio.samples.length / audio.rate, 500).sort().at(-50));
  const levels = levelsOf(audio, from, to, nColumns);
  const image = new ImageData(nColumns, levels.length / nColumns);
  for (let i = 0; i < levels.length; i++) {
    image.data[4 * i + 3] = 255 * Math.max(0, 1 + (levels[i] - audio.top) / DYNAMIC_RANGE) ** 1.4;
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: nColumns, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
