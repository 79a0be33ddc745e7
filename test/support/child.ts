const importOf = (path) => `(await import(${JSON.stringify(Bun.fileURLToPath(new URL(path, import.meta.url)))}))`;

/**
 * Runs `work(cl, input)` in a new Bun, for what is read once for each process, such as a driver's variables.
 * It travels as text, so it sees nothing around it. An error arrives as `{ kind, message }`.
 * `quirks` are forced before it starts.
 */
export async function inChild(work, { env = {}, input = null, cwd = process.cwd(), quirks = null } = {}) {
  const script = `
    ${quirks ? `${importOf("./quirks.ts")}.forceQuirks(${JSON.stringify(quirks)});` : ""}
    const value = await (${work})(${importOf("../../src/index.ts")}, ${JSON.stringify(input)});
    const plain = (_, part) => (part instanceof Error ? { ...part, message: part.message } : part);
    console.log(JSON.stringify(value ?? null, plain));`;
  const child = Bun.spawn([process.execPath, "-e", script], {
    cwd,
    env: { ...process.env, ...env },
    stderr: "pipe",
    timeout: 150_000,
  });
  const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  if (exitCode !== 0) throw new Error(`The child ended with ${child.signalCode ?? exitCode}:\n${stderr.slice(-4000)}`);
  const value = JSON.parse(stdout.trim().split("\n").at(-1), (_, part) =>
    part?.name === "OpenCLError" ? Object.assign(new Error(part.message), part) : part,
  );
  return { value, stderr };
}
