import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./examples/run.ts";
import { makeProject } from "./support/project.ts";

const ROOT = join(import.meta.dir, "..");
const PAGES = ["README.md", "docs/*.md"].flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(ROOT)].sort());

/** What Bun's own Markdown parser finds in a page. */
function parse(path) {
  const text = readFileSync(path, "utf8");
  const [links, anchors] = [[], []];
  const keep = (list, key) => (children, facts) => {
    list.push(facts[key]);
    return children;
  };
  const callbacks = { link: keep(links, "href"), image: keep(links, "src"), heading: keep(anchors, "id") };
  Bun.markdown.render(text, callbacks, { headings: { ids: true } });
  return { text, links, anchors };
}

/** The parser drops the word after the language, which tells a program from a fragment, and gives no line numbers. */
function programsIn(page) {
  const { text } = parse(join(ROOT, page));
  return Array.from(text.matchAll(/^( *)```ts *\r?\n(.*?)^\1```/gms), ({ 2: code, index }) => {
    const line = text.slice(0, index).split("\n").length;
    // Padded, so that an error's line is its line in the page.
    return { title: `${page}:${line}`, file: `${page}.${line}.ts`, code: "\n".repeat(line) + code };
  });
}

const programs = PAGES.flatMap(programsIn);
const project = makeProject(Object.fromEntries(programs.map(({ file, code }) => [file, code])));
afterAll(() => project[Symbol.dispose]());

test("every program in the docs type-checks", () => {
  expect(programs).not.toBeEmpty();
  const files = programs.map(({ file }) => file);
  expect(project.typeCheck("typescript", files)).toBe("");
});

test.each(programs)("the program at $title runs", async ({ file }) => {
  using place = scratch();
  const child = Bun.spawn([process.execPath, join(project.folder, file)], { ...place.options, stdout: "ignore" });
  expect(await child.exited).toBe(0);
});

test.each(PAGES)("the relative links in %s lead somewhere", (page) => {
  const here = join(ROOT, page);
  const isBroken = (link) => {
    const [path, anchor] = decodeURI(link).split("#");
    const target = path ? join(dirname(here), path) : here;
    if (!existsSync(target)) return true;
    return anchor !== undefined && target.endsWith(".md") && !parse(target).anchors.includes(anchor);
  };
  expect(parse(here).links.filter((link) => !URL.canParse(link) && isBroken(link))).toEqual([]);
});
