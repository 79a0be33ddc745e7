// The safetensors format, for half tensors: the header's length in 8 bytes, the header as JSON, and then the data.

export type Tensors = Record<string, { shape: number[]; data: Float16Array }>;

type Header = Record<string, { dtype: string; shape: number[]; data_offsets: [start: number, end: number] }>;

export function encodeTensors(tensors: Tensors): Blob {
  const header: Header = {};
  let end = 0;
  for (const [name, { shape, data }] of Object.entries(tensors)) {
    header[name] = { dtype: "F16", shape, data_offsets: [end, end + data.byteLength] };
    end += data.byteLength;
  }
  const json = Buffer.from(JSON.stringify(header));
  // Spaces align the data, so that a reader can use it where it lies.
  const padding = " ".repeat(-json.length & 7);
  const length = BigUint64Array.of(BigInt(json.length + padding.length));
  return new Blob([length, json, padding, ...Object.values(tensors).map(({ data }) => data)]);
}

/** The tensors are views of `file`. */
export function decodeTensors(file: ArrayBuffer): Tensors {
  const length = Number(new DataView(file).getBigUint64(0, true));
  const { __metadata__, ...header }: Header = JSON.parse(Buffer.from(file, 8, length).toString());
  const tensors: Tensors = {};
  for (const [name, { dtype, shape, data_offsets }] of Object.entries(header)) {
    if (dtype !== "F16") throw new Error(`${name} holds ${dtype}, and this reader knows only F16.`);
    const [start, end] = data_offsets;
    tensors[name] = { shape, data: new Float16Array(file, 8 + length + start, (end - start) / 2) };
  }
  return tensors;
}
