import { map, rfft } from "bun-opencl/algorithms";
import { type ComputeDevice, deviceFunction } from "bun-opencl/compute";

/** A column of the picture is the spectrum of `FRAME` samples, and the next one starts `HOP` samples later. */
export const FRAME = 1024;
export const HOP = 256;

/** The Hann window fades a frame in and out, since a sudden edge would show at every frequency. */
export const hann = deviceFunction(
  (at: number) => Math.sin((Math.PI * at) / FRAME) ** 2,
  () => ({ FRAME }),
);

/** From 0 for 80 decibels under a tone at full scale, to 255 for that tone. */
export const shade = deviceFunction(
  (real: number, imaginary: number) => {
    const decibels = 10 * Math.log10((real ** 2 + imaginary ** 2) / (FRAME / 4) ** 2);
    return Math.round(255 * Math.min(Math.max(1 + decibels / 80, 0), 1));
  },
  () => ({ FRAME }),
);

export const columnsFor = (samples: Int16Array) => Math.floor((samples.length - FRAME) / HOP) + 1;

/** A picture, row by row, in which time runs to the right and frequency upwards. */
export function spectrogram(gpu: ComputeDevice, samples: Int16Array): Promise<Uint8Array> {
  return gpu.scope(() => {
    const sound = gpu.array(samples).windows(FRAME, { step: HOP });
    const fade = map(gpu, FRAME, (at) => hann(at), { precision: "float", uses: () => ({ hann }) });
    const frames = map({ sound, fade }, ({ sound, fade }) => (sound / 32768) * fade);
    // Views turn the spectra on their side, with the highest frequency in the first row.
    const z = rfft(frames).permute().flip(0);
    return map(z, ([real, imaginary]) => shade(real, imaginary), { type: "uchar", uses: () => ({ shade }) }).read();
  });
}
