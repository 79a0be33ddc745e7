import { afterAll, expect } from "bun:test";
import * as cl from "../../src/index.ts";
import { device, openQueue } from "./device.ts";

/** Asserts that a Result failed with this kind, and with a message that has every part. Gives the error. */
export function expectError(result, kind, ...parts) {
  if (result.ok) throw new Error(`Expected ${kind}, but the call gave ${Bun.inspect(result.value)}.`);
  const { error } = result;
  expect(`${error.kind}: ${error.message}`).toStartWith(`${kind}: `);
  expect(error).toBeInstanceOf(Error);
  for (const part of parts) expect(error.message).toMatch(part);
  return error;
}

export const expectInvalid = (result, ...parts) => expectError(result, "InvalidArgument", ...parts);

/** A context and a queue for one test file. What its helpers make is released when that file ends. */
export function workbench(queueOptions = {}) {
  const owned = new DisposableStack();
  afterAll(() => owned.dispose());
  const { context, queue } = owned.use(openQueue(queueOptions));
  const own = (result) => owned.use(cl.unwrap(result));
  const build = (source, options = "") => {
    const program = own(cl.createProgram(context, source));
    cl.unwrap(cl.buildProgram(program, [device], options));
    return program;
  };
  return {
    context,
    queue,
    own,
    build,
    /** Builds a source on first use, and gives a new kernel of it for each call. */
    kernelsOf(source, options = "") {
      const built = { program: undefined };
      return (name) => {
        built.program ??= build(source, options);
        return own(cl.createKernel(built.program, name));
      };
    },
    upload: (data, flags = "readWrite") => own(cl.createBufferFrom(context, data, flags)),
    /** The whole of a buffer, as a plain array. */
    download(buffer, View = Int32Array) {
      const into = new View(buffer.size / View.BYTES_PER_ELEMENT);
      cl.unwrap(cl.readBuffer(queue, buffer, into));
      return [...into];
    },
  };
}

/** 0, 1, 2... */
export const iota = (length) => Array.from({ length }, (_, index) => index);
