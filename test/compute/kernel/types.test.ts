import { expect, test } from "bun:test";
import { join } from "node:path";
import { COMPILERS, makeProject } from "../../support/project.ts";

const OPEN = `import { open } from "bun-opencl/compute";
const gpu = open();
const x = gpu.zeros("float", 1);
`;

const MISTAKES = [
  [
    'kernels.saxpy({ n: 1, alpha: 1, x: gpu.zeros("int", 1) }',
    `'DeviceArray<"int">' is not assignable to type 'DeviceArray<"float">'`,
  ],
  ["kernels.saxpy({ n: 1, x }", "Property 'alpha' is missing"],
  ["kernels.saxpy({ n: 1, alpah: 1, x }", "Did you mean to write 'alpha'?"],
  ["kernels.saxpi({ n: 1, alpha: 1, x }", "Did you mean 'saxpy'?"],
  ['kernels.saxpy({ n: "1", alpha: 1, x }', "Type 'string' is not assignable to type 'number'"],
];

const kernel = (i) => `
// Kernel number ${i}: scales "x" { in place }.
kernel void k${i}(int n,        /* the count */
                 float a${i},
                 global float* restrict x) {
  int i = get_global_id(0);
  if (i < n) x[i] = a${i} * x[i] / ${i + 1}.0f;
}`;
const repeat = (count, make) => Array.from({ length: count }, (_, i) => make(i)).join("\n");
const program = (source, calls) => `${OPEN}const { kernels } = gpu.compile(\`${source}\`);\n${calls}`;

const files = {
  "mistakes.ts": program(
    "kernel void saxpy(int n, float alpha, global float* x) {}",
    MISTAKES.map(([call]) => `${call}, { global: 1 });`).join("\n"),
  ),
  "large.ts": program(
    repeat(200, kernel),
    `${repeat(200, (i) => `kernels.k${i}({ n: 1, a${i}: 2, x }, { global: 1 });`)}
    // @ts-expect-error
    kernels.k199({ n: 1, a0: 2, x }, { global: 1 });
    // @ts-expect-error
    kernels.k200;`,
  ),
  // Past what the types can follow, a right program still compiles.
  ...Object.fromEntries(
    Object.entries({
      comments: repeat(1500, () => "// c"),
      directives: repeat(1500, (i) => `#define M${i}`),
      kernels: repeat(1500, (i) => `kernel void k${i}() {}`),
      body: repeat(30_000, () => "int a = b / c;"),
      blanks: `kernel void g(${"\n ".repeat(1500)}int n) {}\n#${" ".repeat(1500)}define A`,
      escapes: `char* s = "${"\\\\n".repeat(1500)}";`,
      parameters: `kernel void g(${repeat(1500, (i) => `int a${i},`)} int n) {}`,
    }).map(([name, text]) => [
      `${name}.ts`,
      program(`${text}\nkernel void f(global float* x) {}`, "kernels.f({ x }, { global: 1 });"),
    ]),
  ),
};

test.each(COMPILERS)("%s passes the type tests and large programs, and explains each mistake", (compiler) => {
  using project = makeProject(files);
  const output = project.typeCheck(compiler, [
    "*.ts",
    ...["compute", "layout"].map((folder) => join(import.meta.dir, "../..", folder, "**/*.types.ts")),
  ]);
  const errors = output.trim().split(/\n(?=\S)/);
  expect(errors.map((error) => error.split(",")[0])).toEqual(MISTAKES.map((_, i) => `mistakes.ts(${i + 5}`));
  for (const [i, [, message]] of MISTAKES.entries()) expect(errors[i]).toContain(message);
});
