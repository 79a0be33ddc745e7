import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const PACKAGE = join(import.meta.dir, "../..");

/** Bun's types, and the packages that the docs' recipes use. */
const LENT = ["bun-types", "csv-parse", "@uwdata", "hyparquet"];

/** The folders of the two compilers that users have. */
export const COMPILERS = ["typescript", "typescript-5"];

/** A user's folder, with these files and this package in it, for `using`. Its path has a space and an accent. */
export function makeProject(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "my projé "));
  const write = (name: string, content: string | Uint8Array) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  };
  const spawn = (command: string[], environment = {}) => {
    const child = Bun.spawnSync(command, { cwd: folder, env: { ...process.env, ...environment } });
    return { code: child.exitCode, stdout: child.stdout.toString(), stderr: child.stderr.toString() };
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(PACKAGE, join(folder, "node_modules/bun-opencl"));
  for (const name of LENT) symlinkSync(join(PACKAGE, "node_modules", name), join(folder, "node_modules", name));
  return {
    folder,
    write,
    spawn,
    /** Runs the `bun-opencl` command. */
    command: (args: string[], environment = {}) =>
      spawn([process.execPath, join(PACKAGE, "src/cli/main.ts"), ...args], environment),
    /** What tsc prints about these files, under the package's strict settings. */
    typeCheck(compiler: string, include: string[]): string {
      write("tsconfig.json", JSON.stringify({ extends: join(PACKAGE, "tsconfig.json"), include }));
      const { stdout, stderr } = spawn([process.execPath, join(PACKAGE, "node_modules", compiler, "bin/tsc")]);
      return stdout + stderr;
    },
    [Symbol.dispose]: () => rmSync(folder, { recursive: true }),
  };
}
