// Draws the frequencies of a sound over time, in spectrogram.png. Without a file, it makes tune.wav and draws that.
//   bun examples/spectrogram/main.ts [SOUND.wav]
import { open } from "bun-opencl/compute";
import { encode } from "fast-png";
import { checkAgainstCpu } from "../shared/difference.ts";
import { plainSpectrogram, RATE, tune } from "./plain.ts";
import { columnsFor, FRAME, spectrogram } from "./spectrogram.ts";
import { decodeWav, encodeWav } from "./wav.ts";

const given = process.argv[2];
if (given === undefined) await Bun.write("tune.wav", encodeWav(tune(16), RATE));
const samples = decodeWav(await Bun.file(given ?? "tune.wav").arrayBuffer());
if (samples.length < FRAME) throw new Error(`The sound must have at least ${FRAME} samples.`);

using gpu = open();
const data = await spectrogram(gpu, samples);

// From black through red and yellow to white.
const glow = (shade: number, from: number) => Math.min(Math.max(3 * (shade - from), 0), 255);
const palette = Array.from({ length: 256 }, (_, shade) => [glow(shade, 0), glow(shade, 85), glow(shade, 170)]);
const [width, height] = [columnsFor(samples), FRAME / 2 + 1];
await Bun.write("spectrogram.png", encode({ width, height, data, channels: 1, palette }, { zlib: { level: 9 } }));

console.log(`Wrote spectrogram.png, ${width}×${height}, on ${gpu.info.name}`);
checkAgainstCpu(data, plainSpectrogram(samples), 1);
