import {
  type Code,
  type Expression,
  type ExpressionInput,
  expressionCode,
  makeCode,
  storedTypeName,
  withStructAliases,
} from "../../codegen/index.ts";
import { isStruct, type Struct } from "../../layout/index.ts";
import { Memo } from "../../memo.ts";

const codes = new Memo<Code>();

type CType = string | Struct;

const keyOf = (type: CType): string => (typeof type === "string" ? type : type.declaration);
const nameOf = (type: CType): string => (typeof type === "string" ? type : storedTypeName(type));

interface Extras {
  /** The input that is one of a call's numbers. */
  readonly scalar?: string;
  /** Functions that the expression calls. A fused kernel may have them twice, so they need an include guard. */
  readonly helpers?: string;
}

/**
 * The code of one of the package's own expressions, whose inputs have these C types. It is the same each time. An input
 * called `i` is the index, and a pointer is a lookup.
 */
export function ownCode(
  inputs: Readonly<Record<string, CType>>,
  resultType: CType,
  text: string,
  sites?: Expression["sites"],
  extras?: Extras,
): Code {
  let key = codes
    .key()
    .and(text)
    .and(keyOf(resultType))
    .and(sites && JSON.stringify(sites))
    .and(extras?.helpers)
    .and(extras?.scalar);
  for (const name in inputs) key = key.and(name).and(keyOf(inputs[name] as CType));
  return key.remember(() => {
    const { scalar, helpers = "" } = extras ?? {};
    const list = Object.entries(inputs).map(([name, given]): ExpressionInput => {
      const type = nameOf(given);
      if (type.endsWith("*")) return { name, type: type.slice(0, -1), role: "lookup" };
      return { name, type, role: name === "i" ? "index" : name === scalar ? "scalar" : "element" };
    });
    const code = expressionCode({ inputs: list, resultType: nameOf(resultType), text, sites });
    const structs = [...Object.values(inputs), resultType].filter(isStruct);
    const declarations = structs.map((struct) => withStructAliases(struct.declaration, [struct]));
    const before = [...new Set(declarations), helpers].join("");
    return makeCode({ ...code, sources: code.sources.map((source) => (name) => before + source(name)) });
  });
}
