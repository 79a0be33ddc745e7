// Reads the string of an einsum, and holds it against the shapes of the operands.

import { failure, type OpenCLError } from "../../errors.ts";
import { MOST_AXES, type NamedShape, type Shape, shapeError, showShape } from "../../layout/index.ts";

/** A letter. An axis that "..." stands for is its place from the end, such as "-1". */
export type Label = string;

export interface Subscripts {
  /** A label for each axis of each operand, and of the result. */
  readonly inputs: readonly (readonly Label[])[];
  readonly output: readonly Label[];
  /** An operand's axis has this size, or else 1, and is then broadcast. */
  readonly sizes: ReadonlyMap<Label, number>;
}

const ELLIPSIS = "...";

type Mistake = (problem: string) => OpenCLError;

const counted = (count: number, one: string, several: string): string => `${count} ${count === 1 ? one : several}`;
const unnamedAxes = (count: number): Label[] => Array.from({ length: count }, (_, at) => `${at - count}`);

function tokensOf(term: string, mistake: Mistake): string[] {
  const tokens: string[] = term.match(/\.\.\.|./gsu) ?? [];
  const stray = tokens.find((token) => token !== ELLIPSIS && !/[a-zA-Z]/.test(token));
  if (stray !== undefined) {
    const rule = 'An axis is a letter from a to z or A to Z, and "..." is any other axes, as in "...ij,jk->...ik"';
    throw mistake(`${JSON.stringify(stray)} is out of place. ${rule}`);
  }
  if (tokens.indexOf(ELLIPSIS) !== tokens.lastIndexOf(ELLIPSIS)) throw mistake(`"${term}" may have "..." only once`);
  return tokens;
}

function inputLabels(tokens: readonly string[], [name, shape]: NamedShape, mistake: Mistake): Label[] {
  const at = tokens.indexOf(ELLIPSIS);
  const letters = tokens.length - Number(at >= 0);
  if (letters === shape.length || (at >= 0 && letters < shape.length))
    return at < 0 ? [...tokens] : tokens.toSpliced(at, 1, ...unnamedAxes(shape.length - letters));
  const fix = letters < shape.length ? 'Give each axis a letter, or add "..."' : "Give each axis one letter";
  throw mistake(
    `"${tokens.join("")}" names ${counted(letters, "axis", "axes")}, and ${name} has the shape ${showShape(shape)}. ${fix}`,
  );
}

function sizesOf(inputs: Subscripts["inputs"], shapes: readonly NamedShape[], mistake: Mistake): Map<Label, number> {
  const sizes = new Map<Label, number>();
  const owners = new Map<Label, NamedShape>();
  for (const [at, labels] of inputs.entries()) {
    const named = shapes[at] as NamedShape;
    const [name, shape] = named;
    for (const [axis, label] of labels.entries()) {
      const [size, own, known = 1] = [shape[axis] as number, shape[labels.indexOf(label)], sizes.get(label)];
      if (size !== own) {
        throw mistake(
          `"${label}" is a diagonal of ${name}, whose shape is ${showShape(shape)}, so its sizes ${own} and ${size} must be equal`,
        );
      }
      if (known === 1) {
        sizes.set(label, size);
        owners.set(label, named);
      } else if (size !== known && size !== 1) {
        const where = label.length === 1 ? `"${label}"` : `axis ${label} of "..."`;
        throw shapeError(
          owners.get(label) as NamedShape,
          named,
          `${where} has the sizes ${known} and ${size}. They must be equal, or one must be 1`,
        );
      }
    }
  }
  return sizes;
}

/** Without an arrow, the result has the axes of "...", and then the letters that come once, in the order of their codes. */
function outputLabels(tokens: string[] | undefined, inputs: Subscripts["inputs"], mistake: Mistake): Label[] {
  const all = inputs.flat();
  const unnamed = unnamedAxes(new Set(all.filter((label) => label.length > 1)).size);
  const isOnceIn = (labels: readonly Label[], label: Label) => labels.indexOf(label) === labels.lastIndexOf(label);
  if (tokens === undefined)
    return [...unnamed, ...all.filter((label) => label.length === 1 && isOnceIn(all, label)).sort()];
  for (const label of tokens) {
    if (label !== ELLIPSIS && !all.includes(label)) throw mistake(`the result has "${label}", which no operand has`);
    if (!isOnceIn(tokens, label)) throw mistake(`the result may have "${label}" only once`);
  }
  if (unnamed.length > 0 && !tokens.includes(ELLIPSIS)) {
    throw mistake(
      `"..." stands for ${counted(unnamed.length, "axis", "axes")}, so the result needs it too. To add up along an axis, give it a letter`,
    );
  }
  return tokens.flatMap((label) => (label === ELLIPSIS ? unnamed : label));
}

export function parseSubscripts(text: string, operands: readonly Shape[]): Subscripts {
  const mistake: Mistake = (problem) =>
    failure("InvalidArgument", `In the subscripts ${JSON.stringify(text)}, ${problem}.`);
  const [left = "", right, extra] = text.replace(/\s/g, "").split("->");
  if (extra !== undefined) throw mistake('"->" may come only once');
  const terms = left.split(",").map((term) => tokensOf(term, mistake));
  if (terms.length !== operands.length) {
    const [named, given] = [
      counted(terms.length, "operand is", "operands are"),
      counted(operands.length, "was", "were"),
    ];
    throw mistake(`${named} named, and ${given} given. A comma goes between each two`);
  }
  const shapes = operands.map((shape, at): NamedShape => [`operand ${at}`, shape]);
  const inputs = terms.map((tokens, at) => inputLabels(tokens, shapes[at] as NamedShape, mistake));
  const output = outputLabels(right === undefined ? undefined : tokensOf(right, mistake), inputs, mistake);
  if (output.length > MOST_AXES)
    throw mistake(`the result has ${output.length} axes, and an array has at most ${MOST_AXES}`);
  return { inputs, output, sizes: sizesOf(inputs, shapes, mistake) };
}
