import { cc } from "bun:ffi";
import { failure } from "../errors.ts";
import { withoutInstallDialog } from "./developer-tools.ts";
import { allocate, libc } from "./libc.ts";
import { decodeString, nativeMemory } from "./marshal.ts";
import type { Address } from "./symbols.ts";

// Drivers call back on threads of their own. A thread-safe JSCallback segfaults once its Worker has ended, and runs
// only after the text it was given is gone. So the driver calls these few lines of C, which leave a note in native
// memory, and JavaScript collects it.

const SLOTS = 16;
const SLOT_BYTES = 512;
const COUNT_BYTES = 4;

const SOURCE = `
  typedef struct { volatile unsigned posted; char slots[${SLOTS}][${SLOT_BYTES}]; } CallbackQueue;
  static void destroyed(void* object, CallbackQueue* queue) { queue->posted = 1; }
  static void reached(void* event, int status, CallbackQueue* queue) { queue->posted = status < 0 ? status : 1; }
  static void reported(const char* text, const void* data, unsigned long long size, CallbackQueue* queue) {
    if (!queue) queue = (CallbackQueue*)data; /* Oclgrind passes the user data in this place. */
    char* slot = queue->slots[queue->posted % ${SLOTS}];
    int i = 0;
    for (; text && text[i] && i < ${SLOT_BYTES - 1}; i++) slot[i] = text[i];
    slot[i] = 0;
    queue->posted++;
  }
  void* callback(int index) { return index == 0 ? (void*)destroyed : index == 1 ? (void*)reached : (void*)reported; }
`;
const CALLBACKS = ["destroyed", "reached", "reported"] as const;

let compiled: { symbols: { callback(index: number): unknown } } | undefined;

/** Bun's built-in C compiler reads real files only, which a single-file executable does not have. */
function compile(): NonNullable<typeof compiled> {
  // Loaded here, because importing node:fs would take longer than importing this whole package.
  const { mkdtempSync, rmSync, writeFileSync } = process.getBuiltinModule("node:fs");
  try {
    using cleanUp = new DisposableStack();
    const folder = mkdtempSync(`${process.getBuiltinModule("node:os").tmpdir()}/bun-opencl-`);
    cleanUp.defer(() => rmSync(folder, { recursive: true }));
    cleanUp.use(withoutInstallDialog(process.platform, folder));
    const source = `${folder}/callback-queue.c`;
    writeFileSync(source, SOURCE);
    return cc({ source, flags: ["-nostdlib"], symbols: { callback: { args: ["i32"], returns: "ptr" } } });
  } catch (thrown) {
    const needs = "Bun's built-in C compiler, and a temporary folder that can be written (TMPDIR)";
    throw failure("Unsupported", `Driver callbacks need ${needs}: ${(thrown as Error).message}`);
  }
}

/** The receiving end of one driver callback. Give the driver `callback`, and `address` as its user data. */
export class CallbackQueue {
  readonly callback: Address;
  readonly address: Address;
  readonly #memory: ArrayBuffer;
  #collected = 0;

  constructor(kind: (typeof CALLBACKS)[number]) {
    compiled ??= compile();
    this.callback = compiled.symbols.callback(CALLBACKS.indexOf(kind)) as Address;
    const byteSize = COUNT_BYTES + (kind === "reported" ? SLOTS * SLOT_BYTES : 0);
    this.address = allocate(byteSize);
    this.#memory = nativeMemory(this.address, byteSize);
  }

  /** How often the driver has called. */
  get posted(): number {
    return Atomics.load(new Uint32Array(this.#memory, 0, 1), 0);
  }

  /** The negative status of an event that failed, which stands in place of the count. Otherwise 0. */
  get errorStatus(): number {
    return Math.min(this.posted | 0, 0);
  }

  /** The reports since the last call. Of a burst, the latest 16 remain. */
  collect(): string[] {
    const { posted } = this;
    const reports: string[] = [];
    for (let index = Math.max(this.#collected, posted - SLOTS); index < posted; index++) {
      reports.push(decodeString(new Uint8Array(this.#memory, COUNT_BYTES + (index % SLOTS) * SLOT_BYTES, SLOT_BYTES)));
    }
    this.#collected = posted;
    return reports;
  }

  /** Only once the driver can no longer call. */
  free(): void {
    libc.free(this.address);
  }
}
