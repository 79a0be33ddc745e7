import { expect, test } from "bun:test";
import ts from "typescript-5";

const root = Bun.fileURLToPath(new URL("..", import.meta.url));
const entries = [
  "src/index.ts",
  "src/compute/index.ts",
  "src/algorithms/index.ts",
  "src/linalg/index.ts",
  "src/sparse/index.ts",
  "src/io/index.ts",
  "src/signal/index.ts",
  "src/ring/index.ts",
];
const { options } = ts.convertCompilerOptionsFromJson(
  (await Bun.file(`${root}tsconfig.json`).json()).compilerOptions,
  root,
);
const program = ts.createProgram(
  entries.map((entry) => root + entry),
  options,
);
const checker = program.getTypeChecker();

const exportsOf = (entry) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(root + entry)));

test("every export has a doc comment", () => {
  const isDocumented = (symbol) => {
    const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    return target.getDocumentationComment(checker).length > 0;
  };
  const bare = entries.flatMap(exportsOf).filter((symbol) => !isDocumented(symbol));
  expect(bare.map(({ name }) => name)).toEqual([]);
});

test("the exports are those of the list", async () => {
  const listed = await Bun.file(`${root}test/fixtures/exports.json`).json();
  const current = Object.fromEntries(
    entries.map((entry) => [
      entry,
      exportsOf(entry)
        .map(({ name }) => name)
        .sort(),
    ]),
  );
  // The fixture makes each change to the exports a deliberate one.
  expect(current).toEqual(listed);
});
