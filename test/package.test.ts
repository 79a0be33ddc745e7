// The package as its users get it: installed in a project outside the checkout. Nothing here needs the network.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../package.json";

const checkout = join(import.meta.dir, "..");
const scratch = mkdtempSync(join(tmpdir(), "bun-opencl package "));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const ANSWERS = {
  core: [2, 4, 6],
  compute: [7, 7],
  generated: [1.5, 3],
  algorithms: 20,
  functions: [1, 8, -0.5],
  linalg: [3],
  io: [4, 5],
  sparse: [3, 0],
  signal: [1, 2, 3, 3],
  ring: 42,
};

const env = {
  ...process.env,
  // The command's first line asks for a `bun`.
  PATH: `${dirname(process.execPath)}${delimiter}${process.env.PATH}`,
  BUN_INSTALL_CACHE_DIR: join(scratch, "install cache"),
  BUN_OPENCL_CACHE_DIR: join(scratch, "kernel cache"),
};

/** The output of a command that must succeed. */
function run(cwd, ...command) {
  const { success, stdout, stderr } = Bun.spawnSync(command, { cwd, env });
  if (!success) throw new Error(`${command.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout.toString();
}

const bun = (cwd, ...args) => run(cwd, process.execPath, ...args);

function makeFolder(name) {
  const path = join(scratch, name);
  mkdirSync(path);
  return path;
}

/** A copy of the working tree, since the checkout's own commits may lag behind it. */
function copyCheckout(name) {
  const folder = makeFolder(name);
  const paths = ["package.json", ".gitignore", "tsconfig.json", "tsconfig.declarations.json", "bunfig.toml"];
  for (const path of [...paths, "scripts", "src"])
    cpSync(join(checkout, path), join(folder, path), { recursive: true });
  return folder;
}

/** A copy in which the tools work, and in which an interrupted pack has left wrong declarations. */
function copyWithStaleTypes(name) {
  const folder = copyCheckout(name);
  symlinkSync(join(checkout, "node_modules"), join(folder, "node_modules"), "junction");
  mkdirSync(join(folder, "types"));
  for (const file of ["index.d.ts", "stale.d.ts"]) writeFileSync(join(folder, "types", file), "export {};");
  return folder;
}

const tarballIn = (folder) =>
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(".tgz")),
  );

function packTarball() {
  const folder = copyWithStaleTypes("packed");
  bun(folder, "pm", "pack");
  return tarballIn(folder);
}

function commitToRepository() {
  const folder = copyCheckout("bun-opencl.git");
  const settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"];
  const git = (...args) => run(folder, "git", ...settings.flatMap((setting) => ["-c", setting]), ...args);
  git("init");
  git("add", ".");
  git("commit", "--no-verify", "-m", "The package");
  return `git+${pathToFileURL(folder)}`;
}

// In place of the registry's.
const overrides = Object.fromEntries(
  Object.keys(manifest.dependencies).map((name, at) => {
    const folder = makeFolder(`dependency ${at}`);
    bun(join(checkout, "node_modules", name), "pm", "pack", "--ignore-scripts", "--destination", folder);
    return [name, `file:${tarballIn(folder)}`];
  }),
);

function createProject(name, dependency) {
  const project = makeFolder(name);
  const writeManifest = (fields) =>
    writeFileSync(join(project, "package.json"), JSON.stringify({ name: "consumer", module: "main.ts", ...fields }));
  cpSync(join(import.meta.dir, "consumer"), project, { recursive: true });

  // `bun init` downloads these unless they are listed. The checkout lends its own.
  writeManifest({ devDependencies: { "@types/bun": "*" }, peerDependencies: { typescript: "*" } });
  bun(project, "init", "--yes");
  writeManifest({ type: "module", overrides });
  bun(project, "add", dependency);
  symlinkSync(join(checkout, "node_modules/@types"), join(project, "node_modules/@types"), "junction");
  bun(project, "run", "bun-opencl", "types", "kernels/scale.cl");
  return project;
}

const COMPILERS = [
  ["5.9", "typescript-5"],
  ["7", "typescript"],
];
const tscOf = (compiler) => join(checkout, "node_modules", compiler, "bin/tsc");

/** Changes to the settings of `bun init`. Our source passes none of them, so they need the declarations. */
const OTHER_SETTINGS = [
  "--allowImportingTsExtensions false",
  "--erasableSyntaxOnly",
  "--exactOptionalPropertyTypes",
  "--strict false --noUncheckedIndexedAccess false",
  "--module nodenext --moduleResolution nodenext --noPropertyAccessFromIndexSignature --skipLibCheck false",
];

test.each([
  ["bun pm pack", [process.execPath, "pm", "pack"]],
  ["npm pack", ["npm", "pack", "--offline", "--cache", join(scratch, "npm cache")]],
])("%s puts fresh declarations in the tarball, and leaves none behind", async (name, command) => {
  const folder = copyWithStaleTypes(name);
  run(folder, ...command);
  const files = await new Bun.Archive(await Bun.file(tarballIn(folder)).bytes()).files();
  const targets = Object.values(manifest.exports).flatMap((entry) => entry.types ?? []);
  expect(targets.filter((target) => !files.has(posix.join("package", target)))).toEqual([]);
  expect(await files.get("package/types/index.d.ts").text()).toContain("selectDevice");
  expect([files.has("package/types/stale.d.ts"), existsSync(join(folder, "types"))]).toEqual([false, false]);
});

test("stale declarations do not shadow the source in a checkout", () => {
  const folder = copyWithStaleTypes("stale");
  writeFileSync(join(folder, "scripts/user.ts"), 'export { selectDevice } from "bun-opencl";');
  expect(bun(folder, tscOf("typescript"))).toBe("");
});

describe.each([
  ["a tarball", packTarball, ["", ...OTHER_SETTINGS]],
  ["a git URL", commitToRepository, [""]],
])("installed from %s", (source, publish, settings) => {
  let project = "";
  beforeAll(() => {
    project = createProject(`from ${source}`, publish());
  });

  test("it has every entry point, and brings no package but acorn and zip.js", () => {
    const installed = join(project, "node_modules");
    expect(
      readdirSync(installed)
        .filter((name) => !/^(\.|@types$)/.test(name))
        .sort(),
    ).toEqual(["@zip.js", "acorn", "bun-opencl"]);
    const files = Object.values({ ...manifest.exports, ...manifest.bin }).map((entry) => entry.default ?? entry);
    expect(files.filter((file) => !existsSync(join(installed, "bun-opencl", file)))).toEqual([]);
  });

  test("its command runs", () => {
    expect(bun(project, "run", "bun-opencl", "--version")).toBe(`${manifest.version}\n`);
  });

  test("a script runs kernels", () => {
    expect(JSON.parse(bun(project, "main.ts"))).toEqual(ANSWERS);
  });

  test("acorn is loaded only when a function is first translated", () => {
    const script = `import { map } from "bun-opencl/algorithms"; import { open } from "bun-opencl/compute"; import "bun-opencl/ring";
      const x = open().array("int", [1]);
      for (const formula of ["x + 1", ({ x }) => x + 1]) {
        map({ x }, formula);
        console.log(Object.keys(require.cache).some((path) => path.includes("acorn")));
      }`;
    expect(bun(project, "-e", script)).toBe("false\ntrue\n");
  });

  test("zip.js is loaded only for a .npz file", () => {
    const script = `import { open } from "bun-opencl/compute"; import { save } from "bun-opencl/io";
      const x = open().array("int", [1]);
      for (const path of ["x.safetensors", "x.npz"]) {
        await save(path, { x });
        console.log(Object.keys(require.cache).some((path) => path.includes("zip.js")));
      }`;
    expect(bun(project, "-e", script)).toBe("false\ntrue\n");
  });

  test("bun-opencl/io loads bun-opencl/sparse only for a sparse matrix", () => {
    const script = `import { open } from "bun-opencl/compute"; import { load } from "bun-opencl/io";
      for (const text of ["array real general\\n1 1\\n1", "coordinate real general\\n1 1 0"]) {
        await load(open(), Buffer.from("%%MatrixMarket matrix " + text), { format: "mtx" });
        console.log(Object.keys(require.cache).some((path) => /src.sparse./.test(path)));
      }`;
    expect(bun(project, "-e", script)).toBe("false\ntrue\n");
  });

  test("a compiled executable runs kernels, in another folder and without the project", () => {
    const file = process.platform === "win32" ? "app.exe" : "app";
    const elsewhere = makeFolder(`executable from ${source}`);
    bun(project, "build", "--compile", "--minify", "main.ts", "--outfile", file);
    renameSync(join(project, file), join(elsewhere, file));
    renameSync(project, `${project} hidden`);
    try {
      expect(JSON.parse(run(elsewhere, join(elsewhere, file)))).toEqual(ANSWERS);
    } finally {
      renameSync(`${project} hidden`, project);
    }
  });

  describe.each(COMPILERS)("TypeScript %s", (version, compiler) => {
    test.each(settings)("passes the project, with the settings of bun init %s", (flags) => {
      expect(bun(project, tscOf(compiler), "--version")).toStartWith(`Version ${version}.`);
      expect(bun(project, tscOf(compiler), ...flags.split(" ").filter(Boolean))).toBe("");
    });
  });

  test("a bundle of one function leaves the rest out", () => {
    writeFileSync(join(project, "one.js"), 'import { getPlatforms } from "bun-opencl"; console.log(getPlatforms());');
    expect(bun(project, "build", "one.js", "--target=bun", "--minify").length).toBeLessThan(32 * 1024);
  });

  // A real cross-compile downloads that system's Bun. What it does to our code is to fix `process.platform`.
  test.each([
    ["darwin", /OpenCL\.framework|libSystem\.B\.dylib/],
    ["win32", /OpenCL\.dll/],
  ])("a bundle for %s looks for that system's libraries", (system, library) => {
    const bundle = join(scratch, `${system} from ${source}.js`);
    bun(project, "build", "main.ts", "--target=bun", `--define=process.platform="${system}"`, "--outfile", bundle);
    const { stdout, stderr } = Bun.spawnSync([process.execPath, bundle], {
      cwd: scratch,
      env: { ...env, BUN_OPENCL_LIBRARY: "" },
    });
    if (system === process.platform) expect(JSON.parse(stdout)).toEqual(ANSWERS);
    else expect(stderr.toString().match(/^(?:OpenCLError|error): .*/m)?.[0]).toMatch(library);
  });
});
