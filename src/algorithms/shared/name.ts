import { text } from "../../check.ts";

export interface NameOption {
  /** What a profile calls it. */
  readonly name?: string | undefined;
}

export function nameIn({ name }: NameOption): string | undefined {
  return name === undefined ? undefined : text("name", name);
}
