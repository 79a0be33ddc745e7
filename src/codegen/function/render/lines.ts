// Lays C out on lines.

const WIDEST_LINE = 120;

export const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function heading(start: string, parameters: readonly string[]): string {
  const line = `${start}(${parameters.join(", ") || "void"}) {`;
  return line.length <= WIDEST_LINE ? line : `${start}(\n    ${parameters.join(",\n    ")}) {`;
}

/** Breaks a long line at its spaces. A string must stay on one line. */
export function wrapped(line: string): string[] {
  if (line.length <= WIDEST_LINE) return [line];
  const gap = line.lastIndexOf(" ", WIDEST_LINE);
  const margin = line.search(/\S/);
  if (gap <= margin || /"|\/\//.test(line)) return [line];
  const rest =
    line.slice(gap + 1).match(new RegExp(`\\S.{0,${Math.max(WIDEST_LINE - margin - 5, 40)}}(?= |$)|\\S+`, "g")) ?? [];
  return [line.slice(0, gap), ...rest.map((part) => " ".repeat(margin + 4) + part)];
}

export const definition = (start: string, parameters: readonly string[], body: readonly string[]): string =>
  [heading(start, parameters), ...indent(body).flatMap(wrapped), "}"].join("\n");
