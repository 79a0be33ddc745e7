import { deviceInfo, selectDevice, unwrap } from "../index.ts";
import { buildFile, describeFiles, sourceOptions } from "./build-file.ts";
import type { Command } from "./command.ts";

export const check: Command = {
  summary: "Compile each file for the selected device, and show errors and warnings",
  takesFiles: true,
  flags: ["include", "define", "options", "json"],
  run(paths, flags) {
    const settings = sourceOptions(flags);
    const device = unwrap(selectDevice());
    const files = paths.map((path) => buildFile(device, path, settings, () => ({})));
    return {
      ok: files.every(({ ok }) => ok),
      text: describeFiles(files, () => "ok"),
      json: { device: unwrap(deviceInfo(device)).name, files },
    };
  },
};
