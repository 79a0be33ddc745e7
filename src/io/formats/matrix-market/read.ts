import { map, scatter } from "../../../algorithms/index.ts";
import { prepare, runtimeOf } from "../../../compute/internal.ts";
import { invalid } from "../../../errors.ts";
import type { SparseType } from "../../../sparse/index.ts";
import { badFile, type Source } from "../../source.ts";
import { buildSparse, realType } from "../../sparse.ts";
import { type Loading, requireKind } from "../../upload.ts";
import { type Header, readHeader } from "./header.ts";
import { CHUNK_BYTES, Lines } from "./lines.ts";

/** Some of a file's entries, with their mirror images. Rows and columns count from 0. */
interface Entries {
  readonly rows: Uint32Array;
  readonly columns: Uint32Array;
  readonly values: Float32Array | Float64Array;
}

/** The entries of each chunk, in memory that the next chunk takes over. */
async function* entriesOf(label: string, lines: Lines, header: Header, type: SparseType): AsyncGenerator<Entries> {
  const { isSparse, isPattern, mirror, shape, count } = header;
  const [height, width] = shape;
  // A line has at least two bytes, and gives at most two entries.
  const room = Math.min(2 * count, CHUNK_BYTES + 2);
  const [rows, columns] = [new Uint32Array(room), new Uint32Array(room)];
  const values = type === "float" ? new Float32Array(room) : new Float64Array(room);
  // Of an array that is mirrored, only the part below the diagonal is there.
  const topOf = (column: number): number => (mirror === 0 ? 0 : mirror > 0 ? column : column + 1);
  let [found, row, column] = [0, topOf(0) - 1, 0];

  function parseChunk(): number {
    let filled = 0;
    for (; lines.hasLine(); found++) {
      if (found === count) throw lines.error(`there are more entries than the ${count} that its sizes say`);
      if (isSparse) {
        row = lines.whole("the row", 1, height) - 1;
        column = lines.whole("the column", 1, width) - 1;
      } else if (++row === height) row = topOf(++column);
      const value = isPattern ? 1 : lines.number("the value");
      lines.endLine();
      rows[filled] = row;
      columns[filled] = column;
      values[filled++] = value;
      if (mirror === 0 || row === column) continue;
      rows[filled] = column;
      columns[filled] = row;
      values[filled++] = mirror * value;
    }
    return filled;
  }

  do {
    const end = parseChunk();
    if (end > 0)
      yield { rows: rows.subarray(0, end), columns: columns.subarray(0, end), values: values.subarray(0, end) };
  } while (await lines.refill());
  if (found < count) {
    throw badFile(label, `it is cut short: its sizes say ${count} entries, and it has ${found}. Copy or save it again`);
  }
}

export async function readMatrix(source: Source, loading: Loading): Promise<unknown> {
  const [{ label }, { gpu, names, signal }] = [source, loading];
  if (names) throw invalid("names", names, "none, since a .mtx file holds one matrix");
  const type = realType(loading);
  const lines = new Lines(source, signal);
  const header = await readHeader(source, lines);
  const { isSparse, shape, count, mirror } = header;
  requireKind(label, isSparse, loading);
  const chunks = entriesOf(label, lines, header, type);

  const listOf = (length: number) => ({
    rows: gpu.empty("uint", length),
    columns: gpu.empty("uint", length),
    values: gpu.empty(type, length),
  });
  type List = ReturnType<typeof listOf>;
  const part = ({ rows, columns, values }: List, start: number, end: number): List => ({
    rows: rows.slice(start, end),
    columns: columns.slice(start, end),
    values: values.slice(start, end),
  });
  const write = (list: List, entries: Entries) =>
    Promise.all(
      (["rows", "columns", "values"] as const).map((name) => list[name].writeAsync(entries[name] as never, { signal })),
    );

  return gpu.scope(async () => {
    if (isSparse) {
      let [list, filled] = [listOf(mirror === 0 ? count : 2 * count), 0];
      for await (const entries of chunks) {
        await write(part(list, filled, filled + entries.rows.length), entries);
        filled += entries.rows.length;
      }
      list = part(list, 0, filled);
      return buildSparse(label, loading, ({ fromCoordinates }) => fromCoordinates({ ...list, shape }, { signal }));
    }
    const dense = await prepare(runtimeOf(gpu).live(), () => gpu.zeros(type, shape));
    for await (const entries of chunks) {
      await prepare(runtimeOf(gpu).live(), async () => {
        const list = listOf(entries.rows.length);
        await write(list, entries);
        const inputs = { row: list.rows, column: list.columns, across: { ulong: shape[1] } };
        scatter(dense, map(inputs, "row * across + column", { type: "ulong" }), list.values);
      });
    }
    return dense;
  });
}
