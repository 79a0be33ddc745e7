import { type Code, type Expression, type ExpressionInput, expressionCode } from "../../codegen/index.ts";
import { Memo } from "../../memo.ts";

const codes = new Memo<Code>();

/**
 * The code of one of the package's own expressions, whose inputs have these C types. It is the same each time. An input
 * called `i` is the index, and a pointer is a lookup.
 */
export function ownCode(
  inputs: Readonly<Record<string, string>>,
  resultType: string,
  text: string,
  sites?: Expression["sites"],
): Code {
  let key = codes
    .key()
    .and(text)
    .and(resultType)
    .and(sites && JSON.stringify(sites));
  for (const name in inputs) key = key.and(name).and(inputs[name]);
  return key.remember(() => {
    const list = Object.entries(inputs).map(
      ([name, type]): ExpressionInput =>
        type.endsWith("*")
          ? { name, type: type.slice(0, -1), role: "lookup" }
          : { name, type, role: name === "i" ? "index" : "element" },
    );
    return expressionCode({ inputs: list, resultType, text, sites });
  });
}
