import {
  type ElementType,
  lengthOf,
  type NumericName,
  numericArray,
  numericType,
  rowMajorView,
  type Shape,
  type TypedArray,
} from "../layout/index.ts";
import { byteSizeOf, Input, Operand, Storage } from "./operand.ts";
import type { Schedule, Step } from "./schedule.ts";
import type { Device, Target } from "./target.ts";

/** For the sources that are known not to run as planned: the most work-items that a group can have, or 0 if no build. */
export type GroupLimits = ReadonlyMap<string, number>;

type Allocation = { readonly is: "allocate"; readonly storage: Storage; byteSize: number };

/** Collects a schedule. A family's planner is a function that calls this, and that depends on nothing else. */
export class Planner implements Device {
  readonly target: Target;
  readonly info: Device["info"];
  readonly groupLimits: GroupLimits;
  readonly #steps: Step[] = [];
  readonly #lent: Allocation[] = [];
  readonly #spare: Allocation[] = [];
  #storages: number;
  #inputs: number;

  /** The call brings this many buffers and inputs. */
  constructor(target: Target, groupLimits: GroupLimits, storages: number, inputs: number) {
    this.target = target;
    this.info = target.info;
    this.groupLimits = groupLimits;
    this.#storages = storages;
    this.#inputs = inputs;
  }

  /** Scratch memory, which starts where its buffer does. */
  allocate<Type extends ElementType>(type: Type, sizes: number | Shape): Operand<Type> {
    const shape = typeof sizes === "number" ? [sizes] : sizes;
    const storage = this.#scratch(lengthOf(shape) * byteSizeOf(type));
    return new Operand(storage, type, rowMajorView(shape, byteSizeOf(type)));
  }

  /** The scratch memory that `plan` allocates serves later steps too, so a loop needs only that of one round. */
  temporarily(plan: () => void): void {
    const before = this.#lent.length;
    plan();
    this.#spare.push(...this.#lent.splice(before));
  }

  /** Scratch memory with one value throughout. */
  filled<Type extends NumericName>(type: Type, sizes: number | Shape, value: unknown = 0): Operand<Type> {
    const to = this.allocate(type, sizes);
    if (to.length > 0) this.add({ is: "fill", to, pattern: numericArray(numericType("type", type), "value", [value]) });
    return to;
  }

  /** Constants that the host works out. `key` must say all that they depend on. */
  table(key: string, contents: () => TypedArray): Storage {
    const storage = this.#storage();
    this.add({ is: "table", storage, key, contents });
    return storage;
  }

  /** `table`, for constants that depend on a call's numbers. The input is a `HostTable`. */
  inputTable(input: Input): Storage {
    const storage = this.#storage();
    this.add({ is: "inputTable", storage, input });
    return storage;
  }

  /** Constants that kernels work out, when the device does not have them yet. */
  computedTable(key: string, byteSize: number, plan: (planner: Planner, table: Operand<"uchar">) => void): Storage {
    const [storage, own] = [this.#storage(), new Planner(this.target, this.groupLimits, 1, 0)];
    plan(own, new Operand(Storage.at(0), "uchar", rowMajorView([byteSize], 1)));
    this.add({ is: "table", storage, key, contents: { byteSize, schedule: own.finish() } });
    return storage;
  }

  /** Memory that lasts from one launch to the next, and so needs no command to clear it. See `Step`. */
  state(name: string, byteSize: number, epochStep?: number): { storage: Storage; epoch: Input | undefined } {
    const [storage, epoch] = [this.#storage(), epochStep === undefined ? undefined : new Input(this.#inputs++)];
    this.add({ is: "state", storage, name, byteSize, epoch, epochStep });
    return { storage, epoch };
  }

  add(step: Step): void {
    this.#steps.push(step);
  }

  finish(): Schedule {
    return { steps: this.#steps };
  }

  /** The smallest spare allocation that is large enough. Failing that, the largest grows. */
  #scratch(byteSize: number): Storage {
    const spare = this.#spare.sort((a, b) => a.byteSize - b.byteSize);
    let [step] = spare.splice(
      spare.findIndex((each) => each.byteSize >= byteSize),
      1,
    );
    if (step === undefined) {
      step = { is: "allocate", storage: this.#storage(), byteSize };
      this.add(step);
    }
    step.byteSize = Math.max(step.byteSize, byteSize);
    this.#lent.push(step);
    return step.storage;
  }

  #storage(): Storage {
    return Storage.at(this.#storages++);
  }
}
