import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkIdentifier } from "../../layout/index.ts";
import { checkArray, type ScalarArray } from "./array-checks.ts";
import type { CFunction, Defines } from "./program.ts";
import { arithmeticType, isFloat, scalarValue, sizeOf, type Widest, wider } from "./scalars.ts";
import { isSerial } from "./target.ts";

/** A scalar with its type spelt out, such as `{ uint: 7 }`. */
export type TypedScalar = { [Type in ScalarName]: { readonly [Key in Type]: number | bigint } }[ScalarName];

/** The values that an expression may name: arrays of one length, and scalars. */
export type Inputs = { readonly [name: string]: DeviceArray<ScalarName> | number | bigint | TypedScalar };

/** The widest element type among the arrays of `Given`. */
export type WidestOf<Given> = Widest<
  { [Name in keyof Given]: Given[Name] extends { readonly type: infer Type } ? Type : never }[keyof Given]
>;

/** Checked inputs, in the forms that inputs.cl needs. */
export interface Bound {
  readonly gpu: ComputeDevice;
  readonly length: number;
  readonly arrays: readonly ScalarArray[];
  /** Of the result: as asked, or else the widest array's. */
  readonly type: ScalarName;
  /** Elements in one vector load. */
  readonly pack: number;
  /** The expression's parameters, under the caller's names. */
  readonly parameters: string;
  readonly defines: Defines;
  /** For the kernel parameters that PARAMETERS declares. */
  readonly args: Readonly<Record<string, unknown>>;
}

/** Checks a caller's named inputs. */
export function bindNamed(inputs: unknown, resultType?: unknown): Bound {
  const isRecord = typeof inputs === "object" && inputs !== null && !(inputs instanceof DeviceArray);
  const entries = isRecord && !ArrayBuffer.isView(inputs) ? Object.entries(inputs) : [];
  let first: ScalarArray | undefined;
  for (const [name, value] of entries) {
    checkIdentifier("An input's name", name);
    if (value instanceof DeviceArray || ArrayBuffer.isView(value) || Array.isArray(value)) {
      const array = checkArray(name, value, { gpu: first?.gpu, shape: first?.shape });
      first ??= array;
    }
  }
  if (first === undefined) throw invalid("inputs", inputs, "an object with a DeviceArray in it, such as { x }");
  return bind(inputs as Inputs, resultType === undefined ? undefined : arithmeticType(first.gpu, "type", resultType));
}

/** Takes inputs whose names and arrays are known to be good. */
export function bind(inputs: Inputs, resultType?: ScalarName): Bound {
  const names = Object.keys(inputs);
  const arrays = Object.values(inputs).filter((value) => value instanceof DeviceArray);
  const { gpu, length } = arrays[0] as ScalarArray;
  let widestArray: ScalarName = "char";
  let byteSize = resultType === undefined ? 1 : sizeOf(resultType);
  for (const array of arrays) {
    widestArray = wider(widestArray, arithmeticType(gpu, "type", array.type));
    byteSize = Math.max(byteSize, sizeOf(array.type));
  }
  const type = resultType ?? widestArray;

  const args: Record<string, unknown> = {};
  let parameters = names.includes("i") ? "long index_of_element" : "long i";
  let list = "";
  names.forEach((name, position) => {
    const given = inputs[name];
    const isArray = given instanceof DeviceArray;
    const [inputType, value] = isArray ? [given.type, given] : scalarInput(gpu, name, given, wider(type, widestArray));
    parameters += `, ${inputType} ${name}`;
    list += ` ${isArray ? "ARRAY" : "SCALAR"}(${inputType}, in${position})`;
    args[`in${position}`] = value;
  });
  // A GPU moves 16 bytes at a time best. A CPU wants enough lanes to fill its vector units.
  const pack = isSerial(gpu) ? 16 : 16 / byteSize;
  return { gpu, length, arrays, type, pack, parameters, defines: { PACK: pack, "INPUTS(ARRAY, SCALAR)": list }, args };
}

/** A plain number takes the type of the arithmetic around it, so that its value never forces a new program. */
function scalarInput(gpu: ComputeDevice, name: string, given: unknown, around: ScalarName): [ScalarName, unknown] {
  if (typeof given === "number" || typeof given === "bigint") {
    const least = typeof given === "bigint" ? "long" : isFloat(around) ? "float" : "int";
    const type = least === "long" && isFloat(around) ? least : wider(around, least);
    return [type, scalarValue(name, given, type, `, or a typed scalar such as { float: ${given} }`)];
  }
  const [only, ...more] = typeof given === "object" && given !== null ? Object.entries(given) : [];
  if (only === undefined || more.length > 0) {
    throw invalid(name, given, "a DeviceArray, a number, a bigint or a typed scalar such as { uint: 7 }");
  }
  const type = arithmeticType(gpu, `The type of ${name}`, only[0]);
  return [type, scalarValue(name, only[1], type)];
}

/** The C function that inputs.cl makes element(i) of. */
export function expressionFunction({ parameters }: Bound, type: string, expression: string): CFunction {
  return [type, "expression", parameters, expression];
}
