// SciPy's sparse matrices in a .npz: the members `format`, `shape` and `data`, and the indices that go with the format.

import { arange, cast, filter, map, searchSorted } from "../../algorithms/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { choices, invalid, show } from "../../errors.ts";
import { isScalar, lengthOf } from "../../layout/index.ts";
import type * as Sparse from "../../sparse/index.ts";
import type { SparseMatrix, SparseType } from "../../sparse/index.ts";
import { badFile } from "../source.ts";
import { buildSparse, realType, type SavedMatrix } from "../sparse.ts";
import type { StoredArray } from "../stored.ts";
import { type Loading, upload } from "../upload.ts";
import { headerFor, type NpyContents, npyContents } from "./npy.ts";

/** A member of the archive. With `asText`, a string is seen as its bytes. */
export type Member = (asText?: boolean) => Promise<StoredArray>;

type Indices = DeviceArray<"int">;

interface Stored {
  readonly sparse: typeof Sparse;
  readonly shape: [rows: number, columns: number];
  readonly values: DeviceArray<SparseType>;
}

interface Layout {
  /** The members besides `data`, which `build` gets in this order. */
  readonly indices: readonly string[];
  build(stored: Stored, first: Indices, second: Indices): SparseMatrix | Promise<SparseMatrix>;
}

function requireAxes(values: DeviceArray, count: number): number[] {
  if (values.shape.length === count) return [...values.shape];
  throw invalid("The shape of data", values.shape, `${count} axes`);
}

const flat = <Type extends SparseType | "long">(array: DeviceArray<Type>, { shape }: DeviceArray) =>
  array.broadcastTo(shape).copy().reshape(lengthOf(shape));

const LAYOUTS: Record<string, Layout> = {
  csr: {
    indices: ["indptr", "indices"],
    build: ({ sparse, shape, values }, offsets, columns) => sparse.fromCsr({ offsets, columns, values, shape }),
  },
  csc: {
    indices: ["indptr", "indices"],
    build: ({ sparse, shape, values }, offsets, columns) =>
      sparse.transpose(sparse.fromCsr({ offsets, columns, values, shape: shape.toReversed() })),
  },
  coo: {
    indices: ["row", "col"],
    build: ({ sparse, shape, values }, rows, columns) => sparse.fromCoordinates({ rows, columns, values, shape }),
  },
  // data[k, column] lies on the diagonal offsets[k]. It is padded, and its zeros are no entries.
  dia: {
    indices: ["offsets"],
    async build({ sparse, shape, values }, offsets) {
      const [count = 0, length = 0] = requireAxes(values, 2);
      const column = arange(values.gpu, "long", length);
      const row = map({ column, offset: offsets.reshape([count, 1]) }, "column - offset", { type: "long" });
      const all = { rows: flat(row, values), columns: flat(column, values), values: flat(values, values) };
      const bounds = { height: { long: shape[0] }, width: { long: shape[1] } };
      const kept = await filter(all, "values != 0 && rows >= 0 && rows < height && columns < width", { with: bounds });
      return sparse.fromCoordinates({ ...kept, shape });
    },
  },
  // Compressed rows whose entries are dense blocks.
  bsr: {
    indices: ["indptr", "indices"],
    build({ sparse, shape, values }, offsets, columns) {
      const { gpu } = values;
      const [count = 0, high = 0, wide = 0] = requireAxes(values, 3);
      const inBlocks = [shape[0] / high, shape[1] / wide];
      const blocks = sparse.fromCsr({ offsets, columns, values: gpu.zeros("float", count), shape: inBlocks });
      const rows = searchSorted(blocks.offsets.slice(1), arange(gpu, "uint", count), { side: "right" });
      const spread = (block: DeviceArray<"uint">, within: DeviceArray<"long">) => {
        const inputs = { block: cast(block, "long").reshape([count, 1, 1]), size: within.length, within };
        return flat(map(inputs, "block * size + within"), values);
      };
      return sparse.fromCoordinates({
        rows: spread(rows, arange(gpu, "long", high).reshape([high, 1])),
        columns: spread(blocks.columns, arange(gpu, "long", wide)),
        values: flat(values, values),
        shape,
      });
    },
  },
};

/** No name of a format is longer, even as UTF-32. */
const MOST_FORMAT_BYTES = 64;

/** The name of the format, if the archive holds a sparse matrix. Any other may have members of these names too. */
export async function sparseFormatOf(members: ReadonlyMap<string, Member>): Promise<string | undefined> {
  if (!members.has("shape") || !members.has("data")) return undefined;
  const format = await members.get("format")?.(true);
  const length = format && lengthOf(format.shape);
  if (!format?.isText || (length as number) > MOST_FORMAT_BYTES) return undefined;
  return Buffer.from(await format.open().next(length as number))
    .toString("latin1")
    .replaceAll("\0", "");
}

export async function loadSparse(
  label: string,
  format: string,
  members: ReadonlyMap<string, Member>,
  loading: Loading,
): Promise<SparseMatrix> {
  const layout = Object.hasOwn(LAYOUTS, format) ? LAYOUTS[format] : undefined;
  const refusal = (problem: string, fix = "a.tocsr()") => badFile(label, `${problem}. Save ${fix}`);
  if (!layout) throw refusal(`its format is ${show(format)}, and not one of ${choices(Object.keys(LAYOUTS))}`);
  const describe = (name: string): Promise<StoredArray> => {
    const member = members.get(name);
    if (member === undefined) throw refusal(`it has no array ${show(name)}, which the format ${format} needs`);
    return member();
  };

  const [sides, data] = [await describe("shape"), await describe("data")];
  if (sides.shape.length !== 1 || sides.shape[0] !== 2) {
    throw refusal("its sparse array does not have two axes", "a.reshape(1, -1)");
  }
  const { type: stored } = data.encoding;
  if (!isScalar(stored)) throw refusal("it holds complex numbers, which a sparse matrix cannot", "a.real and a.imag");
  if (stored === "double" && realType({ ...loading, type: undefined }) === "float") {
    throw refusal(`it holds doubles, which ${loading.gpu.info.name} cannot convert`, "a.astype(np.float32)");
  }
  const type = realType(loading, stored === "float" || stored === "half" ? "float" : undefined);
  const indices: StoredArray[] = [];
  for (const name of layout.indices) indices.push(await describe(name));

  return loading.gpu.scope(async () => {
    const [size, first, second] = (await upload([sides, ...indices], { ...loading, type: undefined })) as Indices[];
    const [values] = (await upload([data], { ...loading, type })) as [Stored["values"]];
    const shape = Array.from(await (size as Indices).read(), Number) as Stored["shape"];
    return buildSparse(label, loading, (sparse) =>
      layout.build({ sparse, shape, values }, first as Indices, second as Indices),
    );
  });
}

/** The members that `scipy.sparse.save_npz` writes for a `csr_matrix`. */
export function membersOf({ shape, offsets, columns, values }: SavedMatrix): [name: string, NpyContents][] {
  const fromHost = (header: Uint8Array, data: Uint8Array): NpyContents => ({
    byteSize: header.length + data.length,
    async *bytes() {
      yield Buffer.concat([header, data]);
    },
  });
  return [
    // Every index is less than 2^31, and SciPy's are signed.
    ["indices", npyContents({ ...columns, type: "int" })],
    ["indptr", npyContents({ ...offsets, type: "int" })],
    ["format", fromHost(headerFor("|S3", []), Buffer.from("csr"))],
    ["shape", fromHost(headerFor("<i8", [2]), new Uint8Array(BigInt64Array.from(shape, BigInt).buffer))],
    ["data", npyContents(values)],
  ];
}
