import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";

export const EXAMPLES = join(import.meta.dir, "../../examples");

/** An empty working directory, for `using`. Its programs get no disk cache, which PoCL would compile each again to fill. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "bun-opencl-example-"));
  const env = { ...process.env, BUN_OPENCL_CACHE_DIR: join(devNull, "cache") };
  // Oclgrind reports on stderr, and scripts/dev looks for that in the tests' output.
  const options = { cwd: folder, env, stderr: "inherit", timeout: 170_000 };
  return {
    folder,
    /** For `Bun.spawn`. */
    options,
    file: (name) => Bun.file(join(folder, name)),
    /** What an example prints. It throws if the example fails. */
    run(example, ...args) {
      const command = [process.execPath, join(EXAMPLES, example), ...args.map(String)];
      const { success, stdout } = Bun.spawnSync(command, options);
      if (!success) throw new Error(`${example} failed, after printing:\n${stdout}`);
      return stdout.toString();
    },
    [Symbol.dispose]: () => rmSync(folder, { recursive: true }),
  };
}

/** Runs an example that serves, on a free port, until it is disposed. */
export async function startService(command, { options }) {
  const child = Bun.spawn([...command, "--port", "0"], { ...options, timeout: 600_000 });
  const { value } = await child.stdout.getReader().read();
  const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(new TextDecoder().decode(value))?.[0];
  if (url === undefined) throw new Error(`The service did not start: exit code ${await child.exited}.`);
  return {
    url,
    async [Symbol.asyncDispose]() {
      child.kill();
      await child.exited;
    },
  };
}
