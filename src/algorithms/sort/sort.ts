import { checkKeys, flag, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { newArray, overlap, submit } from "../../compute/internal.ts";
import { failure } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { defineOperation, type Given, type ScalarOperand } from "../../plan/index.ts";
import { checkArray, checkWritable, withOutput } from "../shared/array-checks.ts";
import { disposableRecord } from "../shared/results.ts";
import { planSort } from "./plan.ts";
import { asRows, checkSortAxis, type Order } from "./rows.ts";

/** Options of `sort`, `argsort` and `sortByKey`. */
export interface SortOptions<Out> {
  /** The axis to sort along. The default is the last. */
  readonly axis?: number;
  /** Puts the greatest first. Equal keys still keep their order, and NaN still comes last. */
  readonly descending?: boolean;
  /** Where to write. It may be the input. */
  readonly out?: Out;
}

/** Keys, and the values that go with them. */
export interface Pairs<Key extends ScalarName, Value extends ScalarName> {
  readonly keys: DeviceArray<Key>;
  readonly values: DeviceArray<Value>;
}

/** The elements in rising order along an axis, as a typed array's own sort gives: -0 before 0, and NaN last. */
export function sort<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: SortOptions<DeviceArray<NoInfer<Type>>> = {},
  ...extra: []
): DeviceArray<Type> {
  const order = checkSort("sort", "x", x, options, extra);
  return withOutput(options.out, x, (out) => submit(x.gpu, SORT, order, { reads: [x], writes: [out] }));
}

/** The indices along an axis, in the order that `sort` gives. Equal elements keep their order. */
export function argsort(
  x: DeviceArray<ScalarName>,
  options: SortOptions<DeviceArray<"uint">> = {},
  ...extra: []
): DeviceArray<"uint"> {
  const order = checkSort("argsort", "x", x, options, extra);
  return withOutput(options.out, { gpu: x.gpu, type: "uint", shape: x.shape }, (out) =>
    submit(x.gpu, SORT, order, { reads: [x], writes: [undefined, out], name: "argsort" }),
  );
}

/**
 * Sorts `keys` as `sort` does, and moves each value with its key. Equal keys keep their order. Disposing the result
 * disposes both of its arrays.
 */
export function sortByKey<Key extends ScalarName, Value extends ScalarName>(
  keys: DeviceArray<Key>,
  values: DeviceArray<Value>,
  options: SortOptions<Pairs<NoInfer<Key>, NoInfer<Value>>> = {},
  ...extra: []
): Pairs<Key, Value> & Disposable {
  const order = checkSort("sortByKey", "keys", keys, options, extra);
  const { gpu, shape } = keys;
  checkArray("values", values, { gpu, shape }, "keys");
  const { out } = options;
  if (out !== undefined) {
    checkKeys("out", out, ["keys", "values"]);
    if (overlap(checkWritable("out.keys", out.keys, keys), checkWritable("out.values", out.values, values))) {
      throw failure("InvalidArgument", "out.keys overlaps out.values; expected two arrays apart from each other.");
    }
  }
  using onFailure = new DisposableStack();
  const sorted = {
    keys: out?.keys ?? onFailure.use(newArray(gpu, keys.type, shape)),
    values: out?.values ?? onFailure.use(newArray(gpu, values.type, shape)),
  };
  submit(gpu, SORT, order, { reads: [keys, values], writes: [sorted.keys, sorted.values], name: "sortByKey" });
  onFailure.move();
  return disposableRecord(sorted);
}

type Operands = Given<[keys: ScalarOperand, values?: ScalarOperand], [keys?: ScalarOperand, values?: ScalarOperand]>;

const SORT = defineOperation("sort", ({ reads, writes }: Operands, { axis, descending }: Order) => {
  const [values, sortedKeys, sortedValues] = [reads[1], ...writes].map((array) => array && asRows(array, axis));
  const from = { keys: asRows(reads[0], axis), values };
  return { plan: (planner) => planSort(planner, from, { keys: sortedKeys, values: sortedValues }, descending) };
});

function checkSort(call: string, name: string, keys: unknown, options: SortOptions<unknown>, extra: unknown[]): Order {
  checkKeys("options", options, ["axis", "descending", "out"]);
  noMore(call, extra, "Give every option in one object, as in { descending: true, out }");
  return { axis: checkSortAxis(name, keys, options.axis), descending: flag("descending", options.descending) };
}
