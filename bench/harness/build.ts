import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";

export const PEER_SOURCES = join(import.meta.dir, "../peers");
const OUTPUTS = join(import.meta.dir, "../../.tools/bench");

// Linking to the loader by its versioned name needs no development package.
const OPENCL = process.platform === "darwin" ? ["-framework", "OpenCL"] : ["-l:libOpenCL.so.1"];

const BUILDS = {
  library: ["cc", "-O2", "-shared", "-fPIC", "opencl.c", ...OPENCL],
  program: ["cc", "-O2", "opencl.c", ...OPENCL],
  clblast: ["cc", "-O2", "clblast.c", ...OPENCL, "-ldl"],
  cuda: ["nvcc", "-O3", "-arch=native", "cuda.cu", "-ldl"],
} as const;

export type BuildName = keyof typeof BUILDS;

/** A peer that this machine cannot run. The benchmark says so and goes on. */
export class Absent extends Error {}

/** The path of a compiled peer. It is named by its sources and its device, and built when it is not there. */
export async function build(name: BuildName, deviceName: string): Promise<string> {
  const command = BUILDS[name];
  const files = [...command.filter((word) => /\.cu?$/.test(word)), "peer.h", "device.h"];
  const sources = await Promise.all(files.map((file) => Bun.file(join(PEER_SOURCES, file)).text()));
  const path = join(OUTPUTS, `${name}-${Bun.hash([deviceName, ...command, ...sources].join("\0")).toString(36)}`);
  if (existsSync(path)) return path;
  if (!Bun.which(command[0])) throw new Absent(`${command[0]} is not on PATH`);

  await mkdir(OUTPUTS, { recursive: true });
  const partial = `${path}.${process.pid}`;
  const { exitCode, stderr } = await Bun.$`${command} -o ${partial}`.cwd(PEER_SOURCES).quiet().nothrow();
  if (exitCode !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  await rename(partial, path);
  return path;
}
