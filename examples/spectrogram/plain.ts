// A sample sound, and the spectrogram in plain Bun to check and to time against.
import { columnsFor, FRAME, HOP, hann, shade } from "./spectrogram.ts";

export const RATE = 16_000;

/** A plucked arpeggio, under a warbling whistle that rises for 16 seconds. */
export function tune(seconds: number): Int16Array {
  const SEMITONES = [0, 4, 7, 12, 16, 12, 7, 4];
  return new Int16Array(seconds * RATE).map((_, i) => {
    const time = (i / RATE) % 16;
    const [pitch, age] = [330 * 2 ** (SEMITONES[Math.floor(2 * time) % 8]! / 12), time % 0.5];
    let pluck = 0;
    for (let n = 1; n <= 5; n++) pluck += (Math.sin(2 * Math.PI * n * pitch * age) * Math.exp(-(4 + 2 * n) * age)) / n;
    const whistle = Math.sin(2 * Math.PI * (4400 * time + 90 * time ** 2) + 40 * Math.sin(2 * Math.PI * time));
    return 10_000 * pluck + 3000 * whistle;
  });
}

const table = (entry: (at: number) => number) => Float64Array.from({ length: FRAME }, (_, at) => entry(at));
const WINDOW = table(hann);
const COSINES = table((at) => Math.cos((2 * Math.PI * at) / FRAME));
const SINES = table((at) => -Math.sin((2 * Math.PI * at) / FRAME));
const BITS_REVERSED = new Int32Array(FRAME);
for (let at = 1; at < FRAME; at++) BITS_REVERSED[at] = (BITS_REVERSED[at >> 1]! >> 1) + (at % 2) * (FRAME / 2);

/** Cooley and Tukey's FFT, in place. The input's indices have their bits reversed. */
function transform(real: Float64Array, imaginary: Float64Array): void {
  for (let half = 1, turn = FRAME >> 1; half < FRAME; half *= 2, turn >>= 1) {
    for (let start = 0; start < FRAME; start += 2 * half) {
      for (let a = start, b = start + half, angle = 0; a < start + half; a++, b++, angle += turn) {
        const x = real[b]! * COSINES[angle]! - imaginary[b]! * SINES[angle]!;
        const y = real[b]! * SINES[angle]! + imaginary[b]! * COSINES[angle]!;
        real[b] = real[a]! - x;
        imaginary[b] = imaginary[a]! - y;
        real[a]! += x;
        imaginary[a]! += y;
      }
    }
  }
}

export function plainSpectrogram(samples: Int16Array): Uint8Array {
  const [width, height] = [columnsFor(samples), FRAME / 2 + 1];
  const picture = new Uint8Array(width * height);
  const [real, imaginary] = [new Float64Array(FRAME), new Float64Array(FRAME)];
  for (let column = 0; column < width; column++) {
    for (let at = 0; at < FRAME; at++) real[BITS_REVERSED[at]!] = (samples[column * HOP + at]! / 32768) * WINDOW[at]!;
    transform(real, imaginary.fill(0));
    for (let bin = 0; bin < height; bin++)
      picture[(height - 1 - bin) * width + column] = shade(real[bin]!, imaginary[bin]!);
  }
  return picture;
}
