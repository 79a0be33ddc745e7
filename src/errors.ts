/** The fields that each kind of error adds. */
interface ErrorFields {
  /** The driver refused a call. `call` is the C function, `codeName` the name of its status. */
  OpenCLError: { readonly code: number; readonly codeName: string; readonly call: string };
  /** There is no OpenCL loader, or no driver behind it. */
  NoPlatforms: object;
  /** No device fits the request. */
  NoDevices: object;
  /** A program did not compile or link. `log` is the compiler's output. */
  BuildError: { readonly log: string };
  /** The call was refused before it reached the driver. */
  InvalidArgument: object;
  /** The device or the host has no room. */
  OutOfMemory: object;
  /** The driver or the device lacks the feature. */
  Unsupported: object;
  /** An `AbortSignal` ended the wait. `cause` is the signal's reason. */
  Aborted: object;
  /** A device of a group became unavailable, or did not answer in time. */
  DeviceLost: object;
  /** A bug in this package. `cause` is what was thrown. */
  Internal: object;
}

/** What went wrong, in a word. */
export type ErrorKind = keyof ErrorFields;

/** Every failure in this package. It is a real `Error`, and narrowing on `kind` gives the other fields. */
export type OpenCLError<Kind extends ErrorKind = ErrorKind> = {
  [K in Kind]: Error & { readonly kind: K } & ErrorFields[K];
}[Kind];

class PackageError extends Error {
  override readonly name = "OpenCLError";
}

/** Tells this package's errors from anything else that was caught. */
export function isOpenCLError(value: unknown): value is OpenCLError {
  return value instanceof PackageError;
}

/** An error of this package, with the fields that its kind adds. */
export function failure<Kind extends ErrorKind>(
  kind: Kind,
  message: string,
  ...fields: object extends ErrorFields[Kind] ? [ErrorOptions?] : [ErrorFields[Kind]]
): OpenCLError<Kind> {
  return Object.assign(new PackageError(message), { kind }, ...fields);
}

/** An `InvalidArgument` in the usual form: the argument, its value, and what would be right. */
export function invalid(name: string, value: unknown, expected: string): OpenCLError {
  return failure("InvalidArgument", `${name} is ${show(value)}; expected ${expected}.`);
}

const LONGEST_SHOWN = 80;

/** A value may bring its own way of printing, which can throw. */
function inspected(value: unknown): string {
  try {
    return Bun.inspect(value, { depth: 1, compact: true }).replace(/\s+/g, " ");
  } catch {
    return "an object that cannot be printed";
  }
}

/** A caller's value, short enough for a message. */
export function show(value: unknown): string {
  if (ArrayBuffer.isView(value) && "length" in value) return `${value.constructor.name}(${value.length})`;
  if (Array.isArray(value) && value.length > 16) return `an array of ${value.length}`;
  const text = typeof value === "string" ? JSON.stringify(value.slice(0, LONGEST_SHOWN)) : inspected(value);
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
}

/** Names to choose from, for a message. */
export function choices(names: Iterable<string>): string {
  return Array.from(names, (name) => JSON.stringify(name)).join(", ") || "none";
}
