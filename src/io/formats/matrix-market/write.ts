import { checkElements } from "../../../algorithms/internal.ts";
import { isRecord } from "../../../check.ts";
import { abortSignal } from "../../../core/internal.ts";
import { invalid } from "../../../errors.ts";
import { isScalar, SCALARS, type ScalarName } from "../../../layout/index.ts";
import { isSparse, type SavedArray, type Saving, savedArray } from "../../download.ts";
import type { Append } from "../../replace-file.ts";
import { type SavedMatrix, savedMatrix } from "../../sparse.ts";

/** Formatting this many holds up the event loop for a few milliseconds. */
const LINES_AT_A_TIME = 2 ** 14;

/** The shortest text that gives the very same double. */
const textOf = (value: number | bigint): string => (Object.is(value, -0) ? "-0" : String(value));

/** Gives a function that reads an array's next elements, however its pieces fall. */
function cursorOf(array: SavedArray): (count: number) => Promise<(number | bigint)[]> {
  const pieces = array.bytes();
  const { array: Elements, byteSize } = SCALARS[array.type as ScalarName];
  let [piece, at]: [ArrayLike<number | bigint>, number] = [[], 0];
  return async (count) => {
    const elements: (number | bigint)[] = [];
    while (elements.length < count) {
      if (at === piece.length) {
        const { buffer, byteOffset, length } = (await pieces.next()).value as Uint8Array<ArrayBuffer>;
        [piece, at] = [new Elements(buffer, byteOffset, length / byteSize), 0];
      }
      while (elements.length < count && at < piece.length) elements.push(piece[at++] as number);
    }
    return elements;
  };
}

async function* coordinateText({ shape, offsets, columns, values }: SavedMatrix): AsyncGenerator<string> {
  const [height, count] = [shape[0], values.shape[0] as number];
  yield `%%MatrixMarket matrix coordinate real general\n${shape.join(" ")} ${count}\n`;
  const [nextOffsets, nextColumns, nextValues] = [cursorOf(offsets), cursorOf(columns), cursorOf(values)];
  // The offsets that an entry has reached are its row, counted from 1.
  let [row, upcoming, used] = [0, [] as (number | bigint)[], 0];
  for (let first = 0; first < count; first += LINES_AT_A_TIME) {
    const length = Math.min(LINES_AT_A_TIME, count - first);
    const [someColumns, someValues] = [await nextColumns(length), await nextValues(length)];
    let text = "";
    for (let at = 0; at < length; at++) {
      for (; row < height; row++, used++) {
        if (used === upcoming.length)
          [upcoming, used] = [await nextOffsets(Math.min(LINES_AT_A_TIME, height - row)), 0];
        if ((upcoming[used] as number) > first + at) break;
      }
      text += `${row} ${(someColumns[at] as number) + 1} ${textOf(someValues[at] as number)}\n`;
    }
    yield text;
  }
  // Without entries nothing has been read, and so no fault thrown.
  if (count === 0) await nextOffsets(1);
}

/** `byColumns` is the matrix's transpose. */
async function* arrayText(byColumns: SavedArray): AsyncGenerator<string> {
  const [width, height] = byColumns.shape as [number, number];
  const field = SCALARS[byColumns.type as ScalarName].range ? "integer" : "real";
  yield `%%MatrixMarket matrix array ${field} general\n${height} ${width}\n`;
  const next = cursorOf(byColumns);
  for (let left = height * width; left > 0; left -= LINES_AT_A_TIME) {
    yield `${(await next(Math.min(left, LINES_AT_A_TIME))).map(textOf).join("\n")}\n`;
  }
}

function savedColumns(given: unknown, saving: Saving): SavedArray {
  if (isRecord(given)) throw invalid("arrays", given, "one matrix; several arrays go in a .npz or .safetensors file");
  const array = checkElements("The array", given);
  const { type, shape } = array;
  if (!isScalar(type)) throw invalid("The array's type", type, "a scalar type; a .npy file holds complex numbers");
  if (shape.length !== 1 && shape.length !== 2)
    throw invalid("The array's shape", shape, "one axis or two; a .npy file holds any");
  return savedArray("The array", shape.length === 1 ? array.broadcastTo([1, array.length]) : array.permute(), saving);
}

export function writeMatrix(given: unknown, saving: Saving): (append: Append) => Promise<void> {
  const texts = isSparse(given) ? coordinateText(savedMatrix(given, saving)) : arrayText(savedColumns(given, saving));
  return async (append) => {
    for await (const text of texts) {
      abortSignal(saving.signal);
      await append(Buffer.from(text, "latin1"));
    }
  };
}
