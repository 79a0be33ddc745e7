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
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../package.json";

const checkout = join(import.meta.dir, "..");
const scratch = mkdtempSync(join(tmpdir(), "bun-opencl package "));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const ANSWERS = { core: [2, 4, 6], compute: [7, 7], generated: [1.5, 3], algorithms: 20, ring: 42 };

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

function packTarball() {
  const folder = makeFolder("packed");
  bun(checkout, "pm", "pack", "--destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

/** A repository of the working tree, since the checkout's own commits may lag behind it. */
function commitToRepository() {
  const folder = makeFolder("bun-opencl.git");
  for (const path of ["package.json", "tsconfig.json", "bunfig.toml", "src"]) {
    cpSync(join(checkout, path), join(folder, path), { recursive: true });
  }
  const settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"];
  const git = (...args) => run(folder, "git", ...settings.flatMap((setting) => ["-c", setting]), ...args);
  git("init");
  git("add", ".");
  git("commit", "--no-verify", "-m", "The package");
  return `git+${pathToFileURL(folder)}`;
}

function createProject(name, dependency) {
  const project = makeFolder(name);
  const writeManifest = (fields) =>
    writeFileSync(join(project, "package.json"), JSON.stringify({ name: "consumer", module: "main.ts", ...fields }));
  cpSync(join(import.meta.dir, "consumer"), project, { recursive: true });

  // `bun init` downloads these unless they are listed. The checkout lends its own.
  writeManifest({ devDependencies: { "@types/bun": "*" }, peerDependencies: { typescript: "*" } });
  bun(project, "init", "--yes");
  writeManifest({ type: "module" });
  bun(project, "add", dependency);
  symlinkSync(join(checkout, "node_modules/@types"), join(project, "node_modules/@types"), "junction");
  bun(project, "run", "bun-opencl", "types", "kernels/scale.cl");
  return project;
}

describe.each([
  ["a tarball", packTarball],
  ["a git URL", commitToRepository],
])("installed from %s", (source, publish) => {
  let project = "";
  beforeAll(() => {
    project = createProject(`from ${source}`, publish());
  });

  test("it has every entry point, and brings no other package", () => {
    const installed = join(project, "node_modules");
    expect(readdirSync(installed).filter((name) => !/^[.@]/.test(name))).toEqual(["bun-opencl"]);
    const files = [...Object.values(manifest.exports), ...Object.values(manifest.bin)];
    expect(files.filter((file) => !existsSync(join(installed, "bun-opencl", file)))).toEqual([]);
  });

  test("its command runs", () => {
    expect(bun(project, "run", "bun-opencl", "--version")).toBe(`${manifest.version}\n`);
  });

  test("a script runs kernels", () => {
    expect(JSON.parse(bun(project, "main.ts"))).toEqual(ANSWERS);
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

  test.each([
    ["5.9", "typescript-5"],
    ["7", "typescript"],
  ])("the project passes TypeScript %s with the tsconfig of bun init", (version, compiler) => {
    const tsc = join(checkout, "node_modules", compiler, "bin/tsc");
    expect(bun(project, tsc, "--version")).toStartWith(`Version ${version}.`);
    expect(bun(project, tsc)).toBe("");
  });

  // A real cross-compile downloads that system's Bun. What it does to our code is to fix `process.platform`.
  test.each([
    ["darwin", /OpenCL\.framework|libSystem\.B\.dylib/],
    ["win32", /OpenCL\.dll/],
  ])("a bundle for %s looks for that system's libraries", (system, library) => {
    const bundle = join(scratch, `${system} from ${source}.js`);
    bun(project, "build", "main.ts", "--target=bun", `--define=process.platform="${system}"`, "--outfile", bundle);
    const { stdout, stderr } = Bun.spawnSync([process.execPath, bundle], { env: { ...env, BUN_OPENCL_LIBRARY: "" } });
    if (system === process.platform) expect(JSON.parse(stdout)).toEqual(ANSWERS);
    else expect(stderr.toString().match(/^(?:OpenCLError|error): .*/m)?.[0]).toMatch(library);
  });
});
