// Runs one suite, in a process of its own: a crash loses only the rest of it, and no suite warms another's code.
import { Bench, type Suite } from "./bench.ts";
import { Exchange } from "./peer.ts";

const [name, exchangePath, only] = process.argv.slice(2) as [string, string, string];
const bench = new Bench(new Exchange(exchangePath), (entry) => process.send?.(entry));
const suite: Suite = (await import(`../suites/${name}.ts`)).default;

for (const [title, measure] of Object.entries(suite)) {
  if (!new RegExp(only).test(title)) continue;
  try {
    await measure(bench);
  } catch (error) {
    bench.fail(title, error);
  }
}
process.exit();
