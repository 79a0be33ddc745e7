import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { randomFloats, randomWords } from "../harness/data.ts";

/** The inputs of every algorithm, and an output of each type. */
interface Arrays<Floats, Words> {
  x: Floats;
  y: Floats;
  keys: Words;
  out: Floats;
  outWords: Words;
}

export type HostArrays = Arrays<Float32Array, Uint32Array>;
export type DeviceArrays = Arrays<DeviceArray<"float">, DeviceArray<"uint">>;
export type InputName = "x" | "y" | "keys";

/** The same arrays on both sides. */
export class Operands {
  readonly device: DeviceArrays;
  /** Where the host reads outputs to. */
  readonly received: Float32Array;

  private constructor(
    gpu: ComputeDevice,
    readonly host: HostArrays,
    received: Float32Array,
  ) {
    this.received = received;
    this.device = {
      x: gpu.array(host.x),
      y: gpu.array(host.y),
      keys: gpu.array(host.keys),
      out: gpu.empty("float", host.x.length),
      outWords: gpu.empty("uint", host.x.length),
    };
  }

  /** Makes host data once, for operands of any length up to `longest`. Sharing memory keeps it to 16 bytes each. */
  static upTo(gpu: ComputeDevice, longest: number): (length: number) => Operands {
    const floats = randomFloats(longest + 1);
    const keys = randomWords(longest);
    const out = new ArrayBuffer(longest * 4);
    const received = new Float32Array(longest);
    return (length) => {
      const host = {
        x: floats.subarray(0, length),
        y: floats.subarray(1, length + 1),
        keys: keys.subarray(0, length),
        out: new Float32Array(out, 0, length),
        outWords: new Uint32Array(out, 0, length),
      };
      return new Operands(gpu, host, received.subarray(0, length));
    };
  }

  /** So that no algorithm passes its check on what an earlier run left. */
  poison(): void {
    this.device.out.fill(Number.NaN);
    this.device.outWords.fill(0xffffffff);
  }

  read(output: Output): Float32Array {
    if (typeof output === "number") return Float32Array.of(output);
    const into = this.received.subarray(0, output.length);
    output.as("float").readSync(into);
    return into;
  }

  [Symbol.dispose](): void {
    for (const array of Object.values(this.device)) array.dispose();
  }
}

export type Output = number | DeviceArray<"float"> | DeviceArray<"uint">;
