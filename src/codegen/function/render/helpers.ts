// The C functions that give JavaScript's answers where C's operators and OpenCL's functions give others. A program gets
// those that it uses. `$` stands for the type that one is made for, and ends its name.

import { ATOMICS_SOURCE } from "../../atomics.ts";
import { BORDERS_SOURCE } from "../../borders.ts";
import elementary from "../../elementary.cl" with { type: "text" };
import { PHILOX_SOURCE } from "../../philox.ts";
import { INT128 } from "./code.ts";

/** Adds a helper to the program, and gives the name to call it by. The type is by default that of its caller. */
type Use = (helper: string, type?: string) => string;
/** One that needs others gets their names from `use`. */
type Template = string | ((use: Use, type: string) => string);
type Templates = Readonly<Record<string, Template>>;

const inline = (heading: string, ...lines: string[]): string =>
  lines.length === 1
    ? `static inline ${heading} { ${lines[0]} }`
    : `static inline ${heading} {\n  ${lines.join("\n  ")}\n}`;

/** PoCL's own are several times slower than the processor's one instruction, and make any number of a NaN that is a constant. */
const rounding =
  (name: string): Template =>
  (_, type) =>
    inline(
      `${type} js_${name}_${type}(${type} x)`,
      "#if defined(__SSE4_1__) || defined(__aarch64__)",
      `return __builtin_${name}${type === "float" ? "f" : ""}(x);`,
      "#else",
      `return ${name}(x);`,
      "#endif",
    );

const OF_REALS: Templates = {
  js_floor: rounding("floor"),
  js_ceil: rounding("ceil"),
  js_trunc: rounding("trunc"),
  js_rint: rounding("rint"),
  js_round: (use) =>
    inline(
      "$ js_round_$($ x)",
      `const $ below = ${use("js_floor")}(x);`,
      "return copysign(x - below >= 0.5f ? below + 1 : below, x);",
    ),
  js_sign: inline("$ js_sign_$($ x)", "return x > 0 ? 1 : x < 0 ? -1 : x;"),
  // With || and &&, these have branches that keep PoCL from using vector instructions.
  js_max: inline("$ js_max_$($ a, $ b)", "return (a > b) | (a != a) | ((a == b) & (signbit(b) != 0)) ? a : b;"),
  js_min: inline("$ js_min_$($ a, $ b)", "return (a < b) | (a != a) | ((a == b) & (signbit(a) != 0)) ? a : b;"),
  // Rusticl cannot store a half in private memory, so this rounds to the spacing of halves by itself.
  js_f16round: inline(
    "$ js_f16round_$($ x)",
    "const float size = fabs(x) < 0x1p-14f ? 0x1p-14f : fabs(x);",
    "// Beside this power of two, the sum keeps only the digits that a half has.",
    "const $ shift = as_float(as_int(size) & 0x7f800000) * ($)(sizeof($) == 8 ? 0x1p42f : 0x1p13f);",
    "const $ rounded = copysign((fabs(x) + shift) - shift, x);",
    "return fabs(x) < 65520 ? rounded : x * INFINITY;",
  ),
  js_quotient: inline(
    "$ js_quotient_$($ a, $ b)",
    "const $ near = a / b, better = near + fma(-near, b, a) / b;",
    "return isfinite(better) && near != 0 ? better : near;",
  ),
  js_root: inline(
    "$ js_root_$($ x)",
    "const $ near = sqrt(x), better = near + fma(-near, near, x) / (2 * near);",
    "return isfinite(better) ? better : near;",
  ),
  // For doubles, whose quotient is the nearest, and so at most one too large. fmod() takes a step for each bit.
  js_modulo: (use) =>
    inline(
      "$ js_modulo_$($ a, $ b)",
      `const $ size = fabs(b), times = ${use("js_trunc")}(fabs(a) / size), rest = fma(-times, size, fabs(a));`,
      "return times < 0x1p52f && isfinite(b) ? copysign(rest < 0 ? rest + size : rest, a) : fmod(a, b);",
    ),
  js_as_remainder: inline("$ js_as_remainder_$($ rest, $ a, $ b)", "return b == 0 ? NAN : copysign(rest, a);"),
  js_as_quotient: inline("$ js_as_quotient_$($ whole, $ a, $ b)", "return b == 0 ? a / b : copysign(whole, a * b);"),
  js_is_integer: (use) => inline("bool js_is_integer_$($ x)", `return isfinite(x) && x == ${use("js_trunc")}(x);`),
  js_is_safe_integer: (use) =>
    inline("bool js_is_safe_integer_$($ x)", `return fabs(x) < 0x1p53f && x == ${use("js_trunc")}(x);`),
  js_pow(use) {
    const [pow, trunc] = [use("pow"), use("js_trunc")];
    // The engine multiplies for small natural exponents. A driver's pow() need not be exact for whole numbers, as ours is.
    const natural = "((sizeof($) == 8) & (exponent >= 0) & (exponent <= 1000))";
    const whole = pow === "pow" ? ` | ((base == ${trunc}(base)) & (fabs(exponent) <= 127))` : "";
    return inline(
      "__attribute__((always_inline)) $ js_pow_$($ base, $ exponent)",
      "if ((fabs(base) == 1) & !isfinite(exponent)) return NAN;",
      "if (fabs(exponent) == 0.5f) {",
      "  const $ root = (base < 0) & (base > -INFINITY) ? NAN : sqrt(fabs(base));",
      "  return exponent < 0 ? 1 / root : root;",
      "}",
      `const bool multiplies = ${natural}${whole};`,
      `if (!multiplies | (exponent != ${trunc}(exponent))) return ${pow}(base, exponent);`,
      "const int times = fabs(exponent);",
      "$ product = 1;",
      "#pragma unroll",
      "for (int bit = 0; bit < (sizeof($) == 8 ? 10 : 7); bit++, base *= base) product *= times >> bit & 1 ? base : 1;",
      "return exponent < 0 ? 1 / product : product;",
    );
  },
  // For an exponent of ±1.5, as in inverse-square laws. A root takes a fraction of the time of pow().
  js_root_cubed: (use) =>
    inline(
      "__attribute__((always_inline)) $ js_root_cubed_$($ base, $ exponent)",
      `const $ root = ${use("js_pow")}(base, exponent < 0 ? -0.5f : 0.5f);`,
      "return exponent < 0 ? root / fabs(base) : root * fabs(base);",
    ),
  js_whole: inline(
    "long js_whole_$($ x, js_checks* checks, uint site)",
    "return js_check(fabs(x) <= 0x1p53f, checks, site) ? x : 0;",
  ),
  js_small: inline(
    "$ js_small_$($ x, js_checks* checks, uint site)",
    "js_check(fabs(x) < 0x1p24f || !isfinite(x), checks, site);",
    "return x;",
  ),
  js_unrounded: inline(
    "$ js_unrounded_$($3 x, js_checks* checks, uint site)",
    "js_check(x.y == 0, checks, site);",
    "return x.x;",
  ),
  js_split: (use) =>
    inline(
      "$3 js_split_$(ulong bits, bool is_signed)",
      "const $ nearest = is_signed ? ($)(long)bits : ($)bits;",
      `const long rest = bits - ${use("js_low_bits")}(nearest);`,
      "return ($3)(nearest, ($)rest, ($)(rest - (long)($)rest));",
    ),
  // Rounding to the nearest keeps the order of any two numbers that it does not make equal.
  js_order: inline(
    "$ js_order_$($3 a, $3 b)",
    "return a.x == b.x ? (a.y == b.y ? a.z - b.z : a.y - b.y) : a.x < b.x ? -1 : a.x > b.x ? 1 : NAN;",
  ),
  js_low_bits: inline(
    "ulong js_low_bits_$($ x)",
    "if (fabs(x) < 0x1p63f) return (long)x;",
    "const ulong bits = isfinite(x) ? (ulong)fmod(fabs(x), ($)0x1p64f) : 0;",
    "return x < 0 ? -bits : bits;",
  ),
};

/** A processor traps on a division by zero, and on the least integer over -1. An unsigned type has no -1. */
const OF_INTEGERS: Templates = {
  js_divide: inline("$ js_divide_$($ a, $ b)", "return b == 0 ? 0 : b < 0 && b == -1 ? ($)(0UL - a) : a / b;"),
  js_remainder: inline("$ js_remainder_$($ a, $ b)", "return b == 0 || (b < 0 && b == -1) ? 0 : a % b;"),
  js_floor_divide: (use) =>
    inline(
      "$ js_floor_divide_$($ a, $ b)",
      `const $ rest = ${use("js_remainder")}(a, b);`,
      `return ${use("js_divide")}(a, b) - (rest != 0 && (rest < 0) != (b < 0));`,
    ),
  js_power: inline(
    "ulong js_power_$(ulong base, ulong exponent)",
    "ulong product = 1;",
    "for (; exponent > 0; exponent /= 2, base *= base) product *= exponent % 2 ? base : 1;",
    "return product;",
  ),
  js_safe: inline(
    "$ js_safe_$($ x, js_checks* checks, uint site)",
    "return js_check((ulong)x + (1UL << 53) <= 1UL << 54, checks, site) ? x : 0;",
  ),
  js_safe_product: (use) =>
    inline(
      "$ js_safe_product_$($ a, $ b, js_checks* checks, uint site)",
      "const bool fits = js_check(fabs((float)a * (float)b) < 0x1p62f, checks, site);",
      `return ${use("js_safe")}(fits ? (ulong)a * b : 0, checks, site);`,
    ),
  js_safe_power: (use) =>
    inline(
      "$ js_safe_power_$($ a, $ b, js_checks* checks, uint site)",
      "const bool fits = js_check(pow(fabs((float)a), (float)b) < 0x1p62f, checks, site);",
      `return ${use("js_safe")}(fits ? ${use("js_power", "ulong")}(a, b) : 0, checks, site);`,
    ),
  js_inside: inline(
    "bool js_inside_$($ index, $ length, js_checks* checks, uint site)",
    "if (__builtin_expect((u$)index < (u$)length, 1) || !checks) return true;",
    "if (!checks->failed) report_fault(checks->record, checks->first_site + site, index, length);",
    "return js_check(false, checks, site);",
  ),
  // Between barriers, NVIDIA's compiler makes slower loops of all that could follow an atomic. So this only notes.
  js_inside_noting: inline(
    "bool js_inside_noting_$($ index, $ length, js_checks* checks, uint site)",
    "const bool is_inside = (u$)index < (u$)length;",
    "if (!is_inside && !checks->failed) checks->stray = (long2)(index, length);",
    "return js_check(is_inside, checks, site);",
  ),
};

/** Integers of 128 bits in two's complement, with the low half in `x`. */
const OF_INT128: Templates = {
  js_extend: inline("$ js_extend_$(long a)", "return ($)((ulong)a, (ulong)(a >> 63));"),
  // The usual carry, `a.x + b.x < a.x`, is optimized to a comparison of vectors, which Oclgrind takes for 255.
  js_add: inline("$ js_add_$($ a, $ b)", "return ($)(a.x + b.x, a.y + b.y + (~a.x < b.x));"),
  js_negate: inline("$ js_negate_$($ a)", "return ($)(-a.x, ~a.y + (a.x == 0));"),
  js_subtract: (use) => inline("$ js_subtract_$($ a, $ b)", `return ${use("js_add")}(a, ${use("js_negate")}(b));`),
  js_multiply: inline("$ js_multiply_$($ a, $ b)", "return ($)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x);"),
  js_compare: inline(
    "int js_compare_$($ a, $ b, bool is_signed)",
    "if (a.y == b.y) return (a.x > b.x) - (a.x < b.x);",
    "return (is_signed ? (long)a.y < (long)b.y : a.y < b.y) ? -1 : 1;",
  ),
  js_shift_left: inline(
    "$ js_shift_left_$($ a, long count, bool is_signed)",
    "const ulong sign = is_signed ? (long)a.y >> 63 : 0;",
    "const int n = clamp(count, -128L, 128L);",
    "if (n == 0) return a;",
    "if (n >= 64) return ($)(0UL, n == 128 ? 0 : a.x << (n - 64));",
    "if (n > 0) return ($)(a.x << n, a.y << n | a.x >> (64 - n));",
    "if (n > -64) return ($)(a.x >> -n | a.y << (64 + n), a.y >> -n | sign << (64 + n));",
    "return ($)(n == -128 ? sign : n == -64 ? a.y : a.y >> (-n - 64) | sign << (128 + n), sign);",
  ),
  js_long_division: (use) =>
    inline(
      "$ js_long_division_$($ a, $ b, bool is_signed, bool wants_rest)",
      "const bool a_negative = is_signed && (long)a.y < 0, b_negative = is_signed && (long)b.y < 0;",
      `if (a_negative) a = ${use("js_negate")}(a);`,
      `if (b_negative) b = ${use("js_negate")}(b);`,
      "$ rest = 0;",
      "if ((b.x | b.y) == 0) return rest;",
      "if ((a.y | b.y) == 0) {",
      "  rest.x = a.x % b.x;",
      "  a.x /= b.x;",
      "} else {",
      "  for (int bit = 0; bit < 128; bit++) {",
      // Written with shifts alone, these become an instruction that Oclgrind lacks.
      "    rest = ($)(rest.x << 1 | mul_hi(a.y, 2ul), rest.y << 1 | mul_hi(rest.x, 2ul));",
      `    const bool goes = ${use("js_compare")}(rest, b, false) >= 0;`,
      "    a = ($)(a.x << 1 | goes, a.y << 1 | mul_hi(a.x, 2ul));",
      `    if (goes) rest = ${use("js_subtract")}(rest, b);`,
      "  }",
      "}",
      `if (wants_rest) return a_negative ? ${use("js_negate")}(rest) : rest;`,
      `return a_negative != b_negative ? ${use("js_negate")}(a) : a;`,
    ),
  js_long_power: (use) =>
    inline(
      "$ js_long_power_$($ base, ulong exponent)",
      "$ product = ($)(1UL, 0UL);",
      `for (; exponent > 0; exponent /= 2, base = ${use("js_multiply")}(base, base)) {`,
      `  if (exponent % 2) product = ${use("js_multiply")}(product, base);`,
      "}",
      "return product;",
    ),
  // The top 64 bits round as the whole would, if their last says whether any below it are set.
  js_split_wide: (use) =>
    inline(
      `$3 js_split_wide_$(${INT128} a, bool is_signed)`,
      "const bool negative = is_signed && (long)a.y < 0;",
      `if (negative) a = ${use("js_negate", INT128)}(a);`,
      "const int below = 64 - clz(a.y);",
      "const ulong top = below == 0 ? a.x : a.y << (64 - below) | a.x >> 1 >> (below - 1) | (a.x << (64 - below) != 0);",
      `return ldexp(${use("js_split")}(top, false), below) * (negative ? -1 : 1);`,
    ),
};

/** OpenCL 1.2 adds only integers atomically. */
const atomicAdd =
  (space: string): Template =>
  (use, type) => {
    const word = type === "float" ? "uint" : "ulong";
    use("js_atomics", "macros");
    return inline(
      `$ js_atomic_add_${space}_$(volatile ${space} $* element, $ value)`,
      "$ old;",
      `ADD_BY_REPLACING($, ${word}, (volatile ${space} ${word}*)element, value, old)`,
      "return old;",
    );
  };

const ATOMIC: Templates = {
  js_atomics: ATOMICS_SOURCE,
  js_atomic_add_global: atomicAdd("global"),
  js_atomic_add_local: atomicAdd("local"),
  js_ptx_add(use) {
    use("js_atomics", "macros");
    return inline(
      "float js_ptx_add_$(global float* element, float value)",
      "float old;",
      "if (DWARFS_SUBNORMALS(value)) FETCH_AND_ADD_NATIVELY(element, value, old)",
      "else ADD_BY_REPLACING(float, uint, (volatile global uint*)element, value, old)",
      "return old;",
    );
  },
};

/** Each draw has 53 bits, of which a float gets the first 24. The last 21 cost nothing unless a double is drawn. */
const RANDOM: Templates = {
  js_generator: `${PHILOX_SOURCE}\ntypedef struct { ulong key, index, plane; uint draws; js_block high, low; } js_generator;`,
  js_random(use, type) {
    use("js_generator", "type");
    // Moving the words down keeps them in registers, as indexing would not.
    const movedDown = (name: string) =>
      `from->${name} = (js_block){{${name}.words[1], ${name}.words[2], ${name}.words[3], 0}};`;
    return inline(
      "$ js_random_$(js_generator* from)",
      "if (from->draws % 4 == 0) {",
      "  const ulong counter = from->plane << 32 | from->draws / 4;",
      "  from->high = js_philox(from->index, counter, from->key);",
      "  from->low = js_philox(from->index, counter, ~from->key);",
      "}",
      "const js_block high = from->high, low = from->low;",
      ...["high", "low"].map(movedDown),
      "from->draws++;",
      type === "float"
        ? "return (high.words[0] >> 8) * 0x1p-24f;"
        : "return ((ulong)high.words[0] << 21 | low.words[0] >> 11) * 0x1p-53;",
    );
  },
};

const TEMPLATES: Templates = {
  js_borders: BORDERS_SOURCE,
  js_elementary: elementary,
  ...RANDOM,
  ...OF_REALS,
  ...OF_INTEGERS,
  ...OF_INT128,
  ...ATOMIC,
};

/** A function of elementary.cl, for floats or for doubles. */
const elementaryFunction =
  (name: string, parameters: readonly string[]): Template =>
  (use) => {
    for (const needed of ["js_rint", "js_elementary"]) use(needed, "double");
    const heading = `__attribute__((always_inline)) $ js_own_${name}_$(${parameters.map((each) => `$ ${each}`).join(", ")})`;
    return inline(heading, `return js_own_${name}(${parameters.join(", ")}, sizeof($) == 4);`);
  };

const UNARY = "acos acosh asin asinh atan atanh cbrt cos cosh expm1 log log10 log1p log2 sin sinh tan tanh".split(" ");

/** By the name of OpenCL's function that each stands in for. */
const OWN_MATH: Templates = Object.fromEntries([
  ...UNARY.map((name) => [name, elementaryFunction(name, ["x"])]),
  // PoCL's own is fast, but may make any number of a NaN that is a constant.
  ["exp", inline("$ js_own_exp_$($ x)", "return x == x ? exp(x) : x;")],
  ...["atan2", "hypot", "pow"].map((name) => [name, elementaryFunction(name, ["a", "b"])]),
  [
    "fmod",
    (use: Use) => inline("float js_own_fmod_$(float a, float b)", `return ${use("js_modulo", "double")}(a, b);`),
  ],
]);

/** The helpers of one translation, each after those that it calls. */
export class Helpers {
  readonly definitions = new Map<string, string>();
  /** See `Code`. */
  vectorizesInLoop = false;
  readonly #usesOwnMath: boolean;

  constructor(usesOwnMath = false) {
    this.#usesOwnMath = usesOwnMath;
  }

  /** Gives the name to call it by. It may also be one of OpenCL's functions. */
  use(helper: string, type: string): string {
    const isOwnMath = this.#usesOwnMath && Object.hasOwn(OWN_MATH, helper);
    this.vectorizesInLoop ||= isOwnMath;
    if (!isOwnMath && !Object.hasOwn(TEMPLATES, helper)) return helper;
    const name = `${isOwnMath ? "js_own_" : ""}${helper}_${type}`;
    if (this.definitions.has(name)) return name;
    const template = (isOwnMath ? OWN_MATH : TEMPLATES)[helper] as Template;
    const use: Use = (other, otherType = type) => this.use(other, otherType);
    this.definitions.set(name, (typeof template === "string" ? template : template(use, type)).replaceAll("$", type));
    return name;
  }
}
