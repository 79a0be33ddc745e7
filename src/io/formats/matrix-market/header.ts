// The start of a Matrix Market file: a banner, any comments, and a line of sizes.

import { choices, show } from "../../../errors.ts";
import { badFile, cutShort, type Source } from "../../source.ts";
import { notOfFormat, TELLING_BYTES } from "../mistaken.ts";
import type { Lines } from "./lines.ts";

export interface Header {
  /** Each line has an entry's row and column. Otherwise the lines go down each column in turn. */
  readonly isSparse: boolean;
  /** The lines have no values, and every entry is 1. */
  readonly isPattern: boolean;
  /** An entry off the diagonal also stands for its mirror image, times this. For a general matrix it is 0. */
  readonly mirror: number;
  readonly shape: [rows: number, columns: number];
  /** The lines of entries. */
  readonly count: number;
}

const MIRRORS: Record<string, number> = { general: 0, symmetric: 1, hermitian: 1, "skew-symmetric": -1 };
const WORDS = [
  ["matrix"],
  ["coordinate", "array"],
  ["real", "double", "integer", "unsigned-integer", "pattern"],
  Object.keys(MIRRORS),
];
const LONGEST_SIDE = 2 ** 31 - 1;

export async function readHeader(source: Source, lines: Lines): Promise<Header> {
  const { label, size } = source;
  const start = await source.read(0, Math.min(size, TELLING_BYTES));
  if (!/^\s*%%?MatrixMarket\s/i.test(Buffer.from(start).toString().split("\n")[0] as string)) {
    const problem = 'it does not start with a line such as "%%MatrixMarket matrix coordinate real general". Add one';
    throw notOfFormat(label, "mtx", start, problem);
  }
  await lines.refill();
  const words = lines.rest().toLowerCase().split(/\s+/).slice(1);
  const [, layout, field, symmetry] = words;
  if (field === "complex") throw badFile(label, "it holds complex numbers. Save the real and imaginary parts apart");
  for (const [at, known] of WORDS.entries()) {
    const word = words[at] ?? "";
    if (!known.includes(word)) throw lines.error(`word ${at + 2} is ${show(word)}, and not one of ${choices(known)}`);
  }
  const [isSparse, isPattern, mirror] = [
    layout === "coordinate",
    field === "pattern",
    MIRRORS[symmetry as string] as number,
  ];
  if (isPattern && !isSparse) throw lines.error('an array cannot be a pattern. Write "real"');
  lines.skipLine();

  while (!lines.hasLine()) {
    if (!(await lines.refill()))
      throw badFile(label, "it is cut short: it has no line of sizes. Copy or save it again");
  }
  const rows = lines.whole("the number of rows", 0, LONGEST_SIDE);
  const columns = lines.whole("the number of columns", 0, LONGEST_SIDE);
  if (mirror !== 0 && rows !== columns) throw lines.error(`the matrix is not square, so it cannot be ${symmetry}`);
  // A skew-symmetric array leaves out its diagonal.
  const inArray = mirror === 0 ? rows * columns : (rows * (rows + mirror)) / 2;
  const count = isSparse ? lines.whole("the number of entries", 0, Number.MAX_SAFE_INTEGER) : inArray;
  lines.endLine();
  const leastBytes = count * (isSparse ? 4 : 2);
  if (leastBytes > size) throw cutShort(label, `a list of ${count} entries`, leastBytes, size);
  return { isSparse, isPattern, mirror, shape: [rows, columns], count };
}
