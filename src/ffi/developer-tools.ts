import { libc } from "./libc.ts";
import { cString } from "./marshal.ts";

/**
 * On macOS, Bun's `cc` runs `xcrun` to find the SDK, even for a source that needs none. Without Apple's developer
 * tools, that opens a dialog which offers to install them. While DEVELOPER_DIR names a folder that has no tools,
 * `xcrun` just fails, which Bun ignores. So on such a Mac this sets the variable, until the result is disposed.
 */
export function withoutInstallDialog(system: string, folder: string): Disposable | undefined {
  if (system !== "darwin" || process.env.DEVELOPER_DIR) return undefined;
  // Unlike xcrun, this opens no dialog.
  const query = Bun.which("xcode-select", { PATH: `${process.env.PATH}:/usr/bin` });
  if (query && Bun.spawnSync([query, "--print-path"]).success) return undefined;
  // `cc` passes on the C library's environment, which `process.env` does not change.
  const name = cString("DEVELOPER_DIR");
  libc.setenv(name, cString(folder), 1);
  return { [Symbol.dispose]: () => void libc.unsetenv(name) };
}
