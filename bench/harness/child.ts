/** What a new Bun process prints, for what only a fresh start can show. */
export function runBun(args: readonly string[], env: Record<string, string> = {}): string {
  const { success, stdout, stderr } = Bun.spawnSync([process.execPath, ...args], { env: { ...process.env, ...env } });
  if (!success) throw new Error(stderr.toString());
  return stdout.toString();
}
