import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { choices } from "../errors.ts";
import type { Command } from "./command.ts";
import { type Finding, fault, fine } from "./finding.ts";
import { examineLinuxDrivers } from "./linux-drivers.ts";
import { probe } from "./probe.ts";

const OWN_VARIABLES = ["LIBRARY", "PLATFORM", "DEVICE", "CACHE_DIR", "DEBUG"].map((name) => `BUN_OPENCL_${name}`);

/** The variables that decide which drivers and devices show. */
const VARIABLE =
  /^(BUN_OPENCL_|OCL_ICD_|OPENCL_VENDOR_PATH$|POCL_DEVICES$|(CUDA|ROCR)_VISIBLE_DEVICES$|RUSTICL_ENABLE$)/;

function examineVariable(name: string, value: string): Finding {
  if (name.startsWith("BUN_OPENCL_") && !OWN_VARIABLES.includes(name)) {
    return fault(name, "It is set, but means nothing to this package.", `Use one of ${choices(OWN_VARIABLES)}.`);
  }
  if (name === "BUN_OPENCL_CACHE_DIR" && !canHoldFiles(resolve(value))) {
    return fault(
      name,
      `${value} cannot be written, so every run compiles anew.`,
      "Set it to a folder that you may write.",
    );
  }
  return fine(name, `is set to ${JSON.stringify(value)}`);
}

function canHoldFiles(folder: string): boolean {
  if (!existsSync(folder) && dirname(folder) !== folder) return canHoldFiles(dirname(folder));
  try {
    accessSync(folder, constants.W_OK);
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}

function fatal(finding: Finding): Finding {
  return { ...finding, status: "error" };
}

function* examine(): Generator<Finding> {
  yield fine("Bun", `${Bun.version} on ${process.platform} ${process.arch}`);
  for (const [name, value = ""] of Object.entries(process.env)) {
    if (VARIABLE.test(name)) yield examineVariable(name, value);
  }

  const listed = probe("list", []);
  if ("problem" in listed && /loader library could not be opened/.test(listed.problem)) {
    yield fatal(fault("Loader", listed.problem));
    return;
  }
  yield fine("Loader", "opens");
  if (process.platform === "linux") yield* examineLinuxDrivers();
  if ("problem" in listed) {
    const fix = listed.died ? "One broken driver takes the others with it. Reinstall it, or remove it." : undefined;
    yield fatal(fault("Platforms", listed.problem, fix));
    return;
  }

  const { platforms, problem } = listed.value;
  for (const [platform, { devices }] of platforms.entries()) {
    for (const [index, { name, selected }] of devices.entries()) {
      const subject = `Platform ${platform}, device ${index}`;
      const ran = probe("run", [platform, index]);
      if ("value" in ran) {
        yield fine(subject, `${name}${selected ? " (selected)" : ""} compiled and ran a kernel`);
        continue;
      }
      const fix =
        "Update or reinstall its driver, or choose another device with BUN_OPENCL_PLATFORM and BUN_OPENCL_DEVICE.";
      const finding = fault(subject, `${name}: ${ran.problem}`, fix);
      yield selected ? fatal(finding) : finding;
    }
  }
  if (problem === undefined) return;
  const hasDevices = platforms.some(({ devices }) => devices.length > 0);
  const isNarrowed = Boolean(process.env.BUN_OPENCL_PLATFORM || process.env.BUN_OPENCL_DEVICE);
  const fix =
    hasDevices && isNarrowed
      ? "Correct or unset BUN_OPENCL_PLATFORM and BUN_OPENCL_DEVICE."
      : "Install the driver for this machine's GPU, or PoCL to run on the CPU.";
  yield fatal(fault("Selection", problem, fix));
}

function show({ status, subject, message, fix }: Finding): string {
  const text = `${subject}: ${message}${fix === undefined ? "" : `\nFix: ${fix}`}`;
  return `${status.padEnd(9)}${text.replaceAll("\n", `\n${" ".repeat(9)}`)}`;
}

export const doctor: Command = {
  summary: "Run a kernel on each device, or find out why OpenCL does not work here",
  takesFiles: false,
  flags: ["json"],
  run() {
    const findings = [...examine()];
    const ok = findings.every(({ status }) => status !== "error");
    return {
      ok,
      text: `${findings.map(show).join("\n")}\n\nOpenCL ${ok ? "works" : "does not work"} here.`,
      json: { findings },
    };
  },
};
