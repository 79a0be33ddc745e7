// WAV files of 16-bit samples in one channel. A file is a list of chunks, each with a name and a size.

export function encodeWav(samples: Int16Array, rate: number): Blob {
  const [u16, u32] = [
    (...values: number[]) => new Uint16Array(values),
    (...values: number[]) => new Uint32Array(values),
  ];
  // Plain samples, 1 channel, samples and bytes a second, bytes and bits a sample.
  const format = [u16(1, 1), u32(rate, 2 * rate), u16(2, 16)];
  const size = samples.byteLength;
  return new Blob(["RIFF", u32(36 + size), "WAVE", "fmt ", u32(16), ...format, "data", u32(size), samples]);
}

export function decodeWav(file: ArrayBuffer): Int16Array {
  const bytes = Buffer.from(file);
  const chunks = new Map<string, Buffer>();
  for (let at = 12; at + 8 <= bytes.length; ) {
    const size = bytes.readUInt32LE(at + 4);
    chunks.set(bytes.toString("latin1", at, at + 4), bytes.subarray(at + 8, at + 8 + size));
    at += 8 + size + (size % 2);
  }
  const [format, data] = [chunks.get("fmt "), chunks.get("data")];
  if (!data || format?.readUInt16LE(2) !== 1 || format.readUInt16LE(14) !== 16) {
    throw new Error("Expected a WAV file of 16-bit samples in one channel. `ffmpeg -i IN -ac 1 OUT.wav` makes one.");
  }
  return new Int16Array(file, data.byteOffset, Math.floor(data.length / 2));
}
