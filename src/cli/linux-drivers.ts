// On Linux the loader finds drivers through .icd files, and passes over a broken one in silence.

import { accessSync, constants, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { plural } from "./command.ts";
import { type Finding, fault, fine } from "./finding.ts";
import { poclCacheAdvice } from "./pocl-cache.ts";
import { probe } from "./probe.ts";
import { scratchFolder } from "./scratch-folder.ts";

const SYSTEM_VENDORS = "/etc/OpenCL/vendors";

/** GPU drivers that containers often get without their .icd file. */
const KNOWN_DRIVERS = { nvidia: "libnvidia-opencl.so.1", amd: "libamdocl64.so" };

/** A driver that the loader will try, and the file or variable that names it. */
interface Registration {
  readonly subject: string;
  readonly library: string;
}

export function examineLinuxDrivers(): Finding[] {
  const found = registrations();
  const libraries = found.flatMap((entry) => ("library" in entry ? entry.library : []));
  return [
    ...found.map((entry) => ("library" in entry ? examine(entry) : entry)),
    ...unregistered(libraries),
    ...closedDeviceFiles(),
  ];
}

function registrations(): (Registration | Finding)[] {
  const { OCL_ICD_VENDORS, OPENCL_VENDOR_PATH, OCL_ICD_FILENAMES = "" } = process.env;
  const listed = OCL_ICD_FILENAMES.split(":").flatMap((library) =>
    library ? { subject: "OCL_ICD_FILENAMES", library } : [],
  );
  const folder = OPENCL_VENDOR_PATH || SYSTEM_VENDORS;
  const place = OCL_ICD_VENDORS || folder;
  if (OCL_ICD_VENDORS && !isFolder(place)) {
    // ocl-icd also takes one .icd file there, or one library.
    if (!place.endsWith(".icd")) return [...listed, { subject: "OCL_ICD_VENDORS", library: place }];
    return [...listed, readIcd(place.includes("/") ? place : join(folder, place))];
  }
  const files = namesIn(place).filter((name) => name.endsWith(".icd"));
  if (files.length > 0 || listed.length > 0) return [...listed, ...files.map((name) => readIcd(join(place, name)))];
  const variable = OCL_ICD_VENDORS ? "OCL_ICD_VENDORS" : OPENCL_VENDOR_PATH && "OPENCL_VENDOR_PATH";
  const fix = variable ? `Correct or unset ${variable}.` : "Install a driver: its package puts the file there.";
  return [fault(place, "There is no .icd file here, so no driver is registered.", fix)];
}

function readIcd(path: string): Registration | Finding {
  let library: string;
  try {
    library = readFileSync(path, "utf8").replace(/\n$/, "");
  } catch (thrown) {
    return fault(
      path,
      `It cannot be read: ${(thrown as Error).message}`,
      "Correct the path, or the file's permissions.",
    );
  }
  if (library !== "" && library === library.trim() && !/\p{Cc}/u.test(library)) return { subject: path, library };
  const fix = "It must hold the name of the driver's library and nothing else, on one line with a Unix ending.";
  return fault(path, `It holds ${JSON.stringify(library.slice(0, 200))}.`, fix);
}

function examine({ subject, library }: Registration): Finding {
  const remove = subject.endsWith(".icd") ? "remove this file" : `correct ${subject}`;
  const reinstall = `Reinstall that driver, or ${remove}.`;
  const loaded = probe("load", [library]);
  if ("problem" in loaded) {
    return fault(subject, `It names ${library}, which does not load. ${loaded.problem}`, reinstall);
  }
  const alone = listAlone(library);
  if ("problem" in alone) {
    if (alone.died) return fault(subject, `${library}: ${alone.problem}`, reinstall);
    const fix = `Check that the hardware is present and that its kernel module matches the library, or ${remove}.`;
    return fault(subject, `${library} loads, but offers no OpenCL platform.`, fix);
  }
  const { platforms } = alone.value;
  const names = platforms.map(({ name }) => name).join(", ");
  const count = platforms.flatMap(({ devices }) => devices).length;
  if (count > 0) return fine(subject, `${names}, with ${plural(count, "device")}`);
  const hasDevices = (environment: object): boolean => {
    const listed = listAlone(library, environment);
    return "value" in listed && listed.value.platforms.some(({ devices }) => devices.length > 0);
  };
  const fix =
    poclCacheAdvice(hasDevices) ??
    "Check that the hardware is present, and that no variable such as POCL_DEVICES or CUDA_VISIBLE_DEVICES hides it.";
  return fault(subject, `${names} has no devices.`, fix);
}

/** A folder is the one form of OCL_ICD_VENDORS that every loader takes. */
function listAlone(library: string, environment = {}): ReturnType<typeof probe<"list">> {
  using folder = scratchFolder();
  writeFileSync(join(folder.path, "only.icd"), `${library}\n`);
  return probe("list", [], { ...environment, OCL_ICD_VENDORS: `${folder.path}/`, OCL_ICD_FILENAMES: undefined });
}

function unregistered(registered: readonly string[]): Finding[] {
  return Object.entries(KNOWN_DRIVERS).flatMap(([vendor, library]) => {
    const stem = library.slice(0, library.indexOf("."));
    if (registered.some((name) => name.includes(stem)) || "problem" in probe("load", [library])) return [];
    const fix = `As root: mkdir -p ${SYSTEM_VENDORS} && echo ${library} > ${SYSTEM_VENDORS}/${vendor}.icd`;
    return fault(library, "This driver is installed, but no .icd file in use names it.", fix);
  });
}

function closedDeviceFiles(): Finding[] {
  const paths = [
    ...namesIn("/dev").flatMap((name) => (/^(kfd|nvidia(\d+|ctl|-uvm))$/.test(name) ? `/dev/${name}` : [])),
    ...namesIn("/dev/dri").flatMap((name) => (name.startsWith("renderD") ? `/dev/dri/${name}` : [])),
  ];
  return paths.flatMap((path) => {
    try {
      accessSync(path, constants.R_OK | constants.W_OK);
      return [];
    } catch {
      const fix = "Join the group that owns it, usually render or video, and log in again.";
      return fault(path, "This user may not open the GPU's device file.", fix);
    }
  });
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}
