import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { inlineIncludes, readSource } from "../../../src/compute/program/includes.ts";
import { cleanSource } from "../../../src/layout/c-text.ts";

const root = mkdtempSync(join(tmpdir(), "includes é "));
afterAll(() => rmSync(root, { recursive: true }));

/** Writes the files into a new folder, and inlines its main.cl. */
function inline(files, includes = []) {
  const folder = mkdtempSync(join(root, "case"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (text.linkTo) symlinkSync(text.linkTo, join(folder, name));
    else writeFileSync(join(folder, name), text);
  }
  const file = join(folder, "main.cl");
  return inlineIncludes(readSource(file), { file, includes: includes.map((name) => join(folder, name)) });
}

const words = ({ text }) => text.match(/\b[A-Z]\w*!/g)?.join(" ");
const guarded = (macro, body) => `// A header\n#ifndef ${macro}\n#define ${macro}\n${body}\n#endif /* ${macro} */\n`;

test("cleanSource drops the byte order mark and unifies line ends", () => {
  expect(cleanSource("\uFEFFa\r\nb\rc\n")).toBe("a\nb\nc\n");
});

test("a source without includes only gains its name", () => {
  expect(inlineIncludes("int a;")).toEqual({ text: '#line 1 "<source>"\nint a;', complete: true });
  expect(inlineIncludes("", { file: 'C:\\a"\nb??/.cl' }).text).toBe('#line 1 "C:/a__b_?/.cl"\n');
});

test("quoted names are found beside the including file first, and angled ones only in the folders", () => {
  const files = {
    "main.cl": '#include "a.h"\n#include <a.h>\n#include "sub/b.h"\n#include "c.h"',
    "a.h": "Beside!",
    "sub/b.h": '#include "a.h"',
    "sub/a.h": "Sub!",
    "one/a.h": "One!",
    "two/a.h": "Two!",
    "two/c.h": "C!",
  };
  const result = inline(files, ["one", "two"]);
  expect([words(result), result.complete]).toEqual(["Beside! One! Sub! C!", true]);
});

test("the working directory is the last resort", () => {
  expect(inlineIncludes('#include "LICENSE"').text).toContain("MIT");
  expect(inlineIncludes("#include <LICENSE>").complete).toBe(false);
});

test("only directives count, however they are spelled", () => {
  const main = `// #include "no.h"\n/*\n#include "no.h"\n*/\nchar* s = "/*";\n /**/ # \\\n include"a.h" /* b\n */\nEnd!`;
  const result = inline({ "main.cl": main, "a.h": "\uFEFFA!\r\n", "no.h": "No!" });
  expect(words(result)).toBe("A! End!");
  expect(result.text).toMatch(/#line 9 ".*main.cl"\nEnd!$/);
  expect(result.text).not.toMatch(/[\r\uFEFF]/);
});

test.each([
  ["a guard", guarded("A", "A!"), "A!"],
  ["#if !defined", "#if !defined(A)\n#define A\nA!\n#endif", "A!"],
  ["#pragma once", "#pragma once\nA!", "A!"],
  ["no guard", "A!", "A! A!"],
  ["text after the guard", `${guarded("A", "")}A!`, "A! A!"],
  ["an #else in the guard", guarded("A", "#else\nA!"), "A! A!"],
  ["a guard that is undefined again", guarded("A", "A!\n#undef A"), "A! A!"],
])("a header with %s, included twice", (_, header, expected) => {
  const files = { "main.cl": '#include "a.h"\n#include "link.h"', "a.h": header, "link.h": { linkTo: "a.h" } };
  expect(words(inline(files))).toBe(expected);
});

test("an inclusion in an #if does not stand in for a later one", () => {
  const main = '#if X\n#include "a.h"\n#include "a.h"\n#else\n#include "a.h"\n#endif\n#include "a.h"';
  expect(words(inline({ "main.cl": main, "a.h": "#pragma once\nA!" }))).toBe("A! A! A!");
});

test("guards end a cycle, and one without them is left to the compiler", () => {
  const files = { "main.cl": '#include "a.h"', "b.h": '#include "a.h"\nB!' };
  const ended = inline({ ...files, "a.h": guarded("A", '#include "b.h"\nA!') });
  expect([words(ended), ended.complete]).toEqual(["B! A!", true]);
  const endless = inline({ ...files, "a.h": '#include "b.h"\nA!' });
  expect([words(endless), endless.complete]).toEqual(["B! A!", false]);
});

test.each(['#include "missing.h"', "#include NAME", '#include "."', "#if __has_include(NAME)", "#include_next <a.h>"])(
  "%s stays, and the result is incomplete",
  (line) => {
    const { text, complete } = inline({ "main.cl": line });
    expect([text.endsWith(`\n${line}`), complete]).toEqual([true, false]);
  },
);

function chain(length, header) {
  const headers = Array.from({ length }, (_, i) => [`${i}.h`, header(`#include "${i + 1}.h"\n`, i)]);
  return { "main.cl": '#include "0.h"', ...Object.fromEntries(headers), [`${length}.h`]: `Last!${" ".repeat(4096)}` };
}

test("guarded headers that include each other many times stay small", () => {
  expect(words(inline(chain(40, (next, i) => guarded(`H${i}`, next + next))))).toBe("Last! Last!");
});

test("a large guarded header counts once, from however many folders it is reached", () => {
  const large = guarded("A", `A!${" ".repeat(9 * 2 ** 20)}`);
  const files = { "main.cl": '#include "a.h"\n#include "sub/b.h"', "a.h": large, "sub/b.h": '#include "../a.h"\nB!' };
  expect(words(inline(files))).toBe("A! B!");
});

test("expansion is bounded", () => {
  expect(() => inline(chain(40, (next) => next + next))).toThrow("Includes add more than 16 MiB");
  expect(() => inline(chain(250, (next) => next))).toThrow("Includes nest more than 200 deep");
});

test("a file that cannot be read says why", () => {
  expect(() => readSource(join(root, "absent.cl"))).toThrow("absent.cl could not be read");
  expect(() => inline({ "main.cl": Buffer.from("\uFEFFint a;", "utf16le") })).toThrow("save it as UTF-8");
});
