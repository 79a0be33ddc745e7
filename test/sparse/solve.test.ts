import { describe, expect, test } from "bun:test";
import { cast } from "../../src/algorithms/index.ts";
import { bicgstab, cg } from "../../src/sparse/index.ts";
import { CONTEXTS, errorOf, expectRefusal, setUp } from "../algorithms/support.ts";
import { fromRows, repeated, SciPy } from "./support.ts";

const { gpu, targets, simulated, has, open } = setUp();
const SOLVERS = [
  ["cg", cg],
  ["bicgstab", bicgstab],
];

/** Diffusion on a square grid. `wind` makes it unsymmetric. */
function gridEntries(side, { centre = 4.1, wind = 0 } = {}) {
  return repeated(side * side, (at) => [
    [at, at, centre],
    ...(at % side > 0
      ? [
          [at, at - 1, -1 - wind],
          [at - 1, at, -1 + wind],
        ]
      : []),
    ...(at >= side
      ? [
          [at, at - side, -1],
          [at - side, at, -1],
        ]
      : []),
  ]).flat();
}

/** A chain of springs, whose condition grows with the square of its length. */
const chain = (n, scale = 1) =>
  repeated(n, (row) => repeated(n, (column) => scale * ([2, -1][Math.abs(row - column)] ?? 0)));
const floats = (numbers) => gpu.array("float", numbers);

describe.each(targets)("on the %s target", (target, gpu) => {
  const types =
    has("double") && target === "own"
      ? [
          ["float", 1e-5],
          ["double", 1e-12],
        ]
      : [["float", 1e-5]];
  describe.each(types)("in %s", (type, tolerance) => {
    test.each(SOLVERS)(
      "%s finds what SciPy's direct solver does, and reports the true residual",
      async (method, solve) => {
        const scipy = new SciPy(1);
        const side = simulated ? 2 : type === "float" ? 135 : 9;
        const entries = gridEntries(side, { wind: method === "cg" ? 0 : 0.25 });
        const { a, name } = scipy.withEntries(gpu, type, entries, [side ** 2, side ** 2]);
        const b = scipy.input(gpu, type, [side ** 2], {
          isPlain: target !== "own",
          value: () => 1 + scipy.below(9) * scipy.choose([1, -2]),
        });
        const { x, residual, iterations } = await solve(a, b.array, { tolerance });
        expect(residual).toBeLessThanOrEqual(tolerance);
        expect(iterations).toBeWithin(1, 140);
        scipy.expect(x, `sp.linalg.spsolve(${name}.astype(float), ${b.name})`, 50 * tolerance);
        const found = scipy.list(gpu, type, await x.read());
        const truth = `np.linalg.norm(${b.name} - ${name}.astype(float) @ ${found.name}) / np.linalg.norm(${b.name})`;
        scipy.expect(Promise.resolve(1 + residual / tolerance), `1 + ${truth} / ${tolerance}`, 0.1);
        await scipy.check();
      },
    );
  });
});

test.skipIf(simulated)("cg takes as many iterations as SciPy's with the same preconditioner", async () => {
  const scipy = new SciPy(2);
  // Scaled rows and columns, which the preconditioner undoes.
  const entries = gridEntries(20).map(([row, column, value]) => [row, column, value * 2 ** ((row % 5) + (column % 5))]);
  const { a, name } = scipy.withEntries(gpu, "float", entries, [400, 400]);
  const b = scipy.input(gpu, "float", [400]);
  scipy.run(
    `steps = []; sp.linalg.cg(${name}, ${b.name}, M=sp.diags(1 / ${name}.diagonal()), atol=0, callback=steps.append)`,
  );
  scipy.expect(
    cg(a, b.array).then(({ iterations }) => iterations),
    "len(steps)",
    0.05,
  );
  await scipy.check();
});

describe.each(SOLVERS)("%s", (method, solve) => {
  const a = fromRows(gpu, chain(4));
  const expectSolved = async (solving, expected, scale = 1) => {
    using solution = await solving;
    const x = await solution.x.toList();
    expect(x.map((value) => Math.round((value / scale) * 1000) / 1000 + 0)).toEqual(expected);
    return solution.iterations;
  };

  test.each(CONTEXTS)("takes b as it was at the call, %s", async (_, within) => {
    const solving = within(gpu, () => {
      const b = gpu.array("int", [0, 0, 0, 5]);
      const solving = solve(a, b);
      b.fill(0).dispose();
      return solving;
    });
    await expectSolved(solving, [1, 2, 3, 4]);
  });

  test("a diagonal matrix takes one iteration, and a right first guess or a b of zeros none", async () => {
    const [diagonal, x0] = [
      fromRows(gpu, [
        [1e6, 0],
        [0, 0.5],
      ]),
      floats([1, 2, 3, 4]),
    ];
    expect(await expectSolved(solve(diagonal, floats([1e6, 1])), [1, 2])).toBe(1);
    expect(await expectSolved(solve(a, floats([0, 0, 0, 5]), { x0 }), [1, 2, 3, 4])).toBe(0);
    expect(await expectSolved(solve(a, floats([0, 0, 0, 0]), { x0 }), [0, 0, 0, 0])).toBe(0);
    expect(await expectSolved(solve(fromRows(gpu, []), floats([])), [])).toBe(0);
    await expectSolved(solve(a, floats([5, 0, 0, 0]), { x0 }), [4, 3, 2, 1]);
    expect(await x0.toList()).toEqual([1, 2, 3, 4]);
  });

  test.each([
    [1, 1e-30],
    [1, 1e30],
    [1e-30, 1e-30],
    [1e30, 1e30],
  ])("solves a matrix of size %p with a b of size %p", async (size, length) => {
    await expectSolved(
      solve(fromRows(gpu, chain(4, size)), floats([0, 0, 0, 5 * length])),
      [1, 2, 3, 4],
      length / size,
    );
  });

  test("throws when it is out of iterations, having taken no more", () =>
    expectRefusal(
      () => solve(a, floats([1, 0, 0, 5]), { maxIterations: 1 }),
      new RegExp(`^${method} did not converge: after 1 iteration.* the residual is 0\\.\\d+, .*Raise maxIterations`),
    ));

  test.each([
    [
      "is singular",
      [
        [1, 1],
        [1, 1],
      ],
      /did not converge/,
    ],
    [
      "has no entries",
      [
        [0, 0],
        [0, 0],
      ],
      /did not converge/,
    ],
    [
      "holds NaN",
      [
        [1, NaN],
        [NaN, 1],
      ],
      /no NaN or infinity/,
    ],
    [
      "holds an infinity",
      [
        [Infinity, 1],
        [1, 2],
      ],
      /no NaN or infinity/,
    ],
  ])("throws for a matrix that %s", (_, rows, message) =>
    expectRefusal(() => solve(fromRows(gpu, rows), floats([1, 2])), message),
  );

  test.skipIf(simulated)("where floats cannot reach a tolerance, each piece of advice works", async () => {
    const [a, b] = [fromRows(gpu, chain(150)), floats(repeated(150, (at) => 1 + Math.sin(at) / 3))];
    const { message } = await errorOf(() => solve(a, b, { tolerance: 1e-5 }));
    const tolerance = Number(/pass \{ tolerance: (\S+) \}/.exec(message)[1]);
    expect((await solve(a, b, { tolerance })).residual).toBeLessThanOrEqual(tolerance);
    expect(message.includes('cast(b, "double")')).toBe(has("double"));
    if (has("double")) expect((await solve(a, cast(b, "double"), { tolerance: 1e-5 })).residual).toBeLessThan(1e-5);
    // Without a tolerance, that is as good as it gets.
    expect((await solve(a, b)).residual).toBeWithin(1e-5, 1e-3);
  });

  test("an abort or a disposed matrix ends it, and it leaves no memory behind", async () => {
    const gpu = open({ pool: undefined });
    const b = gpu.array("float", [0, 0, 0, 5]);
    const before = gpu.pool.stats().usedBytes;
    const a = fromRows(gpu, chain(4));
    await expectSolved(solve(a, b), [1, 2, 3, 4]);
    await expectRefusal(() => solve(a, b, { maxIterations: 0 }), /did not converge/);
    await expectRefusal(() => solve(a, b, { signal: AbortSignal.abort() }), /./, "Aborted");
    const solving = solve(a, b);
    a.dispose();
    await expectRefusal(() => solving, /still alive/);
    expect(gpu.pool.stats().usedBytes).toBe(before);
  });

  test("refuses mistakes", async () => {
    const b = floats([1, 1, 1, 1]);
    await expectRefusal(() => solve(fromRows(gpu, [[1, 2]]), floats([1])), /as many rows as columns/);
    await expectRefusal(() => solve(a, b.reshape([4, 1])), /b must have one axis/);
    await expectRefusal(() => solve(a, floats([1, NaN, 1, 1])), /b holds NaN or an infinity/);
    await expectRefusal(() => solve(a, floats([3e38, 3e38, 1, 1])), /its norm is too large for a float/);
    await expectRefusal(() => solve(a, b, { tolerance: NaN }), /tolerance is NaN; expected a number above 0/);
    await expectRefusal(() => solve(a, b, { maxIterations: 1.5 }), /maxIterations is 1.5/);
    await expectRefusal(() => solve(a, b, { x0: b.slice(1) }), /x0 has the shape \[3\]/);
    await expectRefusal(() => solve(a, b, { rtol: 1 }), /"rtol"/);
  });
});

test("where cg fails on an unsymmetric matrix, bicgstab works, also with zeros on the diagonal", async () => {
  const [a, b] = [
    fromRows(gpu, [
      [0, 2, 1],
      [-3, 1, 0],
      [1, -4, 2],
    ]),
    floats([7, -1, -1]),
  ];
  await expectRefusal(() => cg(a, b), /use bicgstab/);
  for (const [at, value] of (await (await bicgstab(a, b)).x.toList()).entries()) expect(value).toBeCloseTo(at + 1, 3);
});

test("bicgstab solves a saddle-point system, whose first step breaks down", async () => {
  const a = fromRows(gpu, [
    [2, 0, 1],
    [0, 4, 2],
    [1, 2, 0],
  ]);
  const found = await (await bicgstab(a, floats([0, 0, 3]))).x.toList();
  for (const [at, value] of [1, 1, -2].entries()) expect(found[at]).toBeCloseTo(value, 3);
});
