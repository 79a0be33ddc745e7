import { afterAll, expect, test } from "bun:test";
import { DeviceArray } from "../../src/compute/index.ts";
import { isOpenCLError, unwrap } from "../../src/index.ts";
import { openForTests } from "../support/gpu.ts";

/** A device that frees the file's arrays at its end. */
export function deviceForFile(options = {}) {
  const gpu = openForTests(options);
  afterAll(() => gpu.dispose());
  return gpu;
}

/** What a call gives in the end, as plain values. */
async function outcomeOf(work) {
  const given = await work();
  const value = typeof given?.ok === "boolean" ? unwrap(given) : given;
  return value instanceof DeviceArray ? value.toList() : ArrayBuffer.isView(value) ? [...value] : value;
}

/**
 * A test for each row: `[advice, mistake, remedy, answer]`. The mistake's message must have the advice, and the remedy,
 * which follows it to the letter, must give the answer. It gets the message. A falsy row is for another device.
 */
export function followAdvice(rows) {
  test.each(rows.filter(Boolean).map(([advice, ...rest]) => ({ advice, rest })))(
    "$advice",
    async ({ advice, rest }) => {
      const [mistake, remedy, answer] = rest;
      const error = await outcomeOf(mistake).then(
        () => new Error("The mistake was accepted."),
        (error) => error,
      );
      if (!isOpenCLError(error)) throw error;
      expect(error.message).toContain(advice);
      expect(await outcomeOf(() => remedy(error.message))).toEqual(answer);
    },
  );
}

/** A remedy that runs the code which a pattern finds in the message. */
export const quoted = (pattern, names) => (message) =>
  new Function(...Object.keys(names), `return ${message.match(pattern)[0]}`)(...Object.values(names));
