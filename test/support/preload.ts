import { setDefaultTimeout } from "bun:test";

// One kernel build takes over a second on a CPU driver, and Oclgrind interprets every work-item.
const TIMEOUT_MS = 180_000;

// Bun resets the timeout for each file, and bunfig.toml has no setting for it. So it is set as each file loads.
Bun.plugin({
  name: "timeout",
  setup(build) {
    build.onLoad({ filter: /\.(test|remote)\.ts$/ }, async ({ path }) => {
      setDefaultTimeout(TIMEOUT_MS);
      return { contents: await Bun.file(path).text(), loader: "ts" };
    });
  },
});
