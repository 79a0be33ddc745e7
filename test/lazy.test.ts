// A program pays for the algorithms that it calls, and not for those that the package has.
import { expect, test } from "bun:test";
import * as algorithms from "../src/algorithms/index.ts";
import { makeProject } from "./support/project.ts";

test("no entry point loads an algorithm but map, and a call loads only its own family", () => {
  using project = makeProject({
    "main.ts": `import { sum } from "bun-opencl/algorithms";
      import { open } from "bun-opencl/compute";
      import "bun-opencl/io"; import "bun-opencl/linalg"; import "bun-opencl/signal"; import "bun-opencl/sparse";
      const familyOf = (path) => /src.algorithms.(\\w+)[^\\w.]/.exec(path)?.[1] ?? [];
      const report = () => console.log([...new Set(Object.keys(require.cache).flatMap(familyOf))].sort().join());
      report();
      console.log(await sum(open().array("int", [1, 2])));
      report();`,
  });
  expect(project.spawn([process.execPath, "main.ts"]).stdout).toBe("map,shared\n3\nmap,reduce,shared\n");
});

test("a bundle has the kernels of the algorithms that it names, and no others", () => {
  using project = makeProject({ "main.ts": 'import { sum } from "bun-opencl/algorithms"; console.log(sum);' });
  const { stdout } = project.spawn([process.execPath, "build", "main.ts", "--target=bun"]);
  const families = new Set(stdout.matchAll(/^\/\/ .*src.algorithms.(\w+).[\w-]+\.cl$/gm).map(([, name]) => name));
  expect([...families].sort()).toEqual(["reduce", "shared"]);
});

test("each algorithm has its own name before it is loaded", () => {
  for (const [name, algorithm] of Object.entries(algorithms)) expect(algorithm.name).toBe(name);
});
