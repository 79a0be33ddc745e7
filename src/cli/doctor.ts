import { accessSync, constants, existsSync, statSync } from "node:fs";
import { release } from "node:os";
import { dirname, resolve } from "node:path";
import { version } from "../../package.json";
import { defaultCacheDirectory } from "../compute/internal.ts";
import { choices } from "../errors.ts";
import { CHECKS } from "./checks/checks.ts";
import { type Command, type Flags, table, UsageError } from "./command.ts";
import { type Finding, fault, fine } from "./finding.ts";
import { deviceFacts, type Listing } from "./info.ts";
import { examineLinuxDrivers } from "./linux-drivers.ts";
import { poclCacheAdvice } from "./pocl-cache.ts";
import { probe } from "./probe.ts";

const OWN_VARIABLES = ["LIBRARY", "PLATFORM", "DEVICE", "CACHE_DIR", "DEBUG"].map((name) => `BUN_OPENCL_${name}`);
const SELECTING_VARIABLES = ["BUN_OPENCL_PLATFORM", "BUN_OPENCL_DEVICE"];

/** The variables that decide which drivers and devices show. */
const VARIABLE =
  /^(BUN_OPENCL_|OCL_ICD_|OPENCL_VENDOR_PATH$|POCL_(DEVICES|CACHE_DIR)$|(CUDA|ROCR)_VISIBLE_DEVICES$|RUSTICL_ENABLE$)/;

function examineVariable(name: string, value: string): Finding {
  if (name.startsWith("BUN_OPENCL_") && !OWN_VARIABLES.includes(name)) {
    return fault(name, "It is set, but means nothing to this package.", `Use one of ${choices(OWN_VARIABLES)}.`);
  }
  return fine(name, `is set to ${JSON.stringify(value)}`);
}

function* examineCache(): Generator<Finding> {
  const folder = defaultCacheDirectory(process.platform, process.env);
  if (canHoldFiles(resolve(folder))) return;
  yield fault(
    process.env.BUN_OPENCL_CACHE_DIR ? "BUN_OPENCL_CACHE_DIR" : "Kernel cache",
    `${folder} cannot be written, so every run compiles anew.`,
    "Set BUN_OPENCL_CACHE_DIR to a folder that you may write.",
  );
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

function* examineDevices({ platforms }: Listing): Generator<Finding> {
  for (const [platform, { devices }] of platforms.entries()) {
    for (const [index, { name, selected }] of devices.entries()) {
      const subject = `Platform ${platform}, device ${index}`;
      const ran = probe("run", [platform, index]);
      if ("value" in ran) {
        yield fine(subject, `${name}${selected ? " (selected)" : ""} compiled and ran a kernel`);
        continue;
      }
      const fix =
        poclCacheAdvice((environment) => "value" in probe("run", [platform, index], environment)) ??
        "Update or reinstall its driver, or choose another device with BUN_OPENCL_PLATFORM and BUN_OPENCL_DEVICE.";
      const finding = fault(subject, `${name}: ${ran.problem}`, fix);
      yield selected ? fatal(finding) : finding;
    }
  }
}

/** Tries each likely cure, so that the advice is what has just been seen to work. */
function selectionAdvice(): string {
  const selects = (environment: Record<string, string | undefined>): boolean => {
    const listed = probe("list", [], environment);
    return "value" in listed && listed.value.problem === undefined;
  };
  const set = SELECTING_VARIABLES.filter((name) => process.env[name]);
  const blamed = [...set.map((name) => [name]), set].find(
    (names) => names.length > 0 && selects(Object.fromEntries(names.map((name) => [name, undefined]))),
  );
  return (
    poclCacheAdvice(selects) ??
    (blamed && `Correct or unset ${blamed.join(" and ")}.`) ??
    "Install the driver for this machine's GPU, or PoCL to run on the CPU."
  );
}

/** Gives the listing, if there is one. */
function* examineInstallation(): Generator<Finding, Listing | undefined> {
  yield fine("Bun", `${Bun.version} on ${process.platform} ${process.arch}`);
  for (const [name, value = ""] of Object.entries(process.env)) {
    if (VARIABLE.test(name)) yield examineVariable(name, value);
  }
  yield* examineCache();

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
  yield* examineDevices(listed.value);
  const { problem } = listed.value;
  if (problem !== undefined) yield fatal(fault("Selection", problem, selectionAdvice()));
  return listed.value;
}

/** All that a bug report needs to say of the selected device, then a finding for each check. */
function* examineFully({ platforms }: Listing, names: readonly string[]): Generator<Finding> {
  yield fine("Package", `bun-opencl ${version}, on the kernel ${release()}`);
  for (const { name, version, devices } of platforms) {
    const device = devices.find(({ selected }) => selected);
    if (device === undefined) continue;
    yield fine(
      "Device",
      `${device.name}\n${table([["Platform", `${name} (${version})`], ...deviceFacts(device)], "")}`,
    );
  }
  for (const [index, name] of names.entries()) {
    showProgress(`Checking ${name} (${index + 1} of ${names.length})`);
    const checked = probe("check", [name]);
    yield "value" in checked ? fine(name, checked.value) : fatal(fault(name, checked.problem));
  }
  showProgress("");
}

function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}

function checkNames({ full, only }: Flags): readonly string[] {
  if (only && !full) throw new UsageError("--only goes with --full.");
  const unknown = only?.find((name) => !Object.hasOwn(CHECKS, name));
  if (unknown === undefined) return full ? (only ?? Object.keys(CHECKS)) : [];
  throw new UsageError(`There is no check "${unknown}"; there are ${choices(Object.keys(CHECKS))}.`);
}

function* examine(checks: readonly string[]): Generator<Finding> {
  const listing = yield* examineInstallation();
  if (listing && listing.problem === undefined && checks.length > 0) yield* examineFully(listing, checks);
}

function verdict(findings: readonly Finding[]): string {
  const errors = findings.filter(({ status }) => status === "error");
  if (errors.length === 0) return "OpenCL works here.";
  if (errors.every(({ subject }) => Object.hasOwn(CHECKS, subject))) {
    const names = errors.map(({ subject }) => subject).join(", ");
    return `OpenCL runs here, but these checks failed: ${names}. Please put all of the above in a bug report.`;
  }
  const isSetting = errors.every(({ fix = "" }) => /POCL_CACHE_DIR|^Correct or unset BUN_OPENCL_/.test(fix));
  return isSetting
    ? "OpenCL is installed, but a setting keeps it from use: see the fix above."
    : "OpenCL does not work here.";
}

function show({ status, subject, message, fix }: Finding): string {
  const text = `${subject}: ${message}${fix === undefined ? "" : `\nFix: ${fix}`}`;
  return `${status.padEnd(9)}${text.replaceAll("\n", `\n${" ".repeat(9)}`)}`;
}

export const doctor: Command = {
  summary: "Run a kernel on each device, or find out why OpenCL does not work here",
  takesFiles: false,
  flags: ["full", "only", "json"],
  run(_, flags) {
    const findings = [...examine(checkNames(flags))];
    return {
      ok: findings.every(({ status }) => status !== "error"),
      text: `${findings.map(show).join("\n")}\n\n${verdict(findings)}`,
      json: { findings },
    };
  },
};
