import { checkKeys, flag } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { overlap } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { scan } from "../scan/scan.ts";
import { checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { addition, combineFunction } from "../shared/flat-operator.ts";
import { program } from "../shared/program.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf, sizeOf } from "../shared/scalars.ts";
import { share, type Target, targetOf } from "../shared/target.ts";
import group from "../shared/work-group.cl" with { type: "text" };
import source from "./sort.cl" with { type: "text" };

/** Options of `sort`, `argsort` and `sortByKey`. */
export interface SortOptions<Out> {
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

/** The elements in rising order, as a typed array's own sort gives: -0 before 0, and NaN last. */
export function sort<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: SortOptions<DeviceArray<NoInfer<Type>>> = {},
): DeviceArray<Type> {
  const descending = checkSort("x", x, options);
  return withOutput(options.out, x, (out) => radixSort({ keys: x }, { keys: out }, descending));
}

/** The indices of the elements, in the order that `sort` gives. Equal elements keep their order. */
export function argsort(
  x: DeviceArray<ScalarName>,
  options: SortOptions<DeviceArray<"uint">> = {},
): DeviceArray<"uint"> {
  const descending = checkSort("x", x, options);
  return withOutput(options.out, { gpu: x.gpu, type: "uint", shape: x.shape }, (values) => {
    using keys = x.gpu.empty(x.type, x.length);
    radixSort({ keys: x }, { keys, values }, descending);
  });
}

/** Sorts `keys` as `sort` does, and moves each value with its key. Equal keys keep their order. */
export function sortByKey<Key extends ScalarName, Value extends ScalarName>(
  keys: DeviceArray<Key>,
  values: DeviceArray<Value>,
  options: SortOptions<Pairs<NoInfer<Key>, NoInfer<Value>>> = {},
): Pairs<Key, Value> {
  const descending = checkSort("keys", keys, options);
  checkArray("values", values, { gpu: keys.gpu, shape: keys.shape }, "keys");
  const { out } = options;
  if (out !== undefined) {
    checkKeys("out", out, ["keys", "values"]);
    if (overlap(checkArray("out.keys", out.keys, keys), checkArray("out.values", out.values, values))) {
      throw failure("InvalidArgument", "out.keys overlaps out.values; expected two arrays apart from each other.");
    }
  }
  using onFailure = new DisposableStack();
  const like = <Type extends ScalarName>(x: DeviceArray<Type>) => onFailure.use(x.gpu.empty(x.type, x.length));
  const sorted = out ?? { keys: like(keys), values: like(values) };
  radixSort({ keys, values }, sorted, descending);
  onFailure.move();
  return sorted;
}

const MOST_KEYS = 2 ** 32 - 1;

function checkSort(name: string, keys: unknown, options: SortOptions<unknown>): boolean {
  const { length } = checkArray(name, keys);
  if (length > MOST_KEYS) throw invalid(`${name}.length`, length, `at most ${MOST_KEYS}; sort it in parts`);
  checkKeys("options", options, ["descending", "out"]);
  return flag("descending", options.descending);
}

interface Side {
  readonly keys: ScalarArray;
  readonly values?: ScalarArray | undefined;
}

const FILES = { group, sort: source };
const RADIX = 256;

/** Keys for each work-item in a tile, as far as registers and local memory go, and groups for each compute unit. */
function tuningFor({ group, ptx }: Target, isWide: boolean): { items: number; groups: number } {
  if (group === 1) return { items: 16384, groups: 8 };
  return ptx ? { items: isWide ? 16 : 28, groups: 64 } : { items: 8, groups: 16 };
}

/** Where `to` has values and `from` has none, the values are the indices. */
function radixSort(from: Side, to: Side, descending: boolean): void {
  const { gpu, type, length: n } = from.keys;
  if (n === 0) return;
  const target = targetOf(gpu);
  const tuning = tuningFor(target, to.values !== undefined || sizeOf(type) === 8);
  const { rank, last } = radixKeyOf(type, descending);
  const counting = addition("uint");
  const key = bitsOf(type);
  const values = { VALUE: bitsOf(to.values?.type ?? type), WITH_VALUES: to.values !== undefined };
  const launch = program(gpu, FILES, {
    functions: [[key, "rank_of", `${key} x`, rank], combineFunction(counting)],
    defines: [{ T: counting.type, KEY: key, LAST_KEY: last, ITEMS: tuning.items }, values],
  });

  const { groups, run } = share(n, target.group * tuning.items, gpu.info.maxComputeUnits * tuning.groups);
  using counts = gpu.empty("uint", RADIX * groups);
  using starts = gpu.empty("uint", RADIX * groups);
  using spareKeys = gpu.empty(type, n);
  using spareValues = to.values && gpu.empty(to.values.type, n);
  const spare = asBits({ keys: spareKeys, values: spareValues });
  const sorted = asBits(to);

  // The first pass moves everything to the spare side, which is why `to` may overlap `from`.
  let current = asBits(from);
  for (let pass = 0; pass < sizeOf(type); pass++) {
    const target = pass % 2 === 0 ? spare : sorted;
    const common = { n, run, shift: 8 * pass, keys: current.keys };
    launch("count_digits", groups, { ...common, table: counts });
    scan(counts, { exclusive: true, out: starts });
    launch("scatter", groups, {
      ...common,
      table: starts,
      values: current.values ?? null,
      sorted_keys: target.keys,
      sorted_values: target.values ?? null,
    });
    current = target;
  }
  if (current === spare) {
    spareKeys.copyTo(to.keys);
    if (to.values) spareValues?.copyTo(to.values);
  }
}

function asBits({ keys, values }: Side): Side {
  return { keys: keys.as(bitsOf(keys.type)), values: values?.as(bitsOf(values.type)) };
}
