// C names for the function's own. Drivers define macros that no list has, but those have capitals first or underscores,
// and never end in one. So a plain lower-camel name is kept unless it is listed here, and any other gets a last "_".

const TAKEN = new Set(
  `alignas alignof asm auto bool break case complex const constant continue default defined do else enum extern false for
  generic global goto i386 if imaginary inline kernel linux local main pipe private register restrict return signed
  sizeof static struct sun switch true typedef typeof uniform union unix unsigned void volatile while
  abs acos acosh asin asinh atan atan2 atanh barrier cbrt ceil clz cos cosh exp expm1 fabs faults checks unproved proved clamp ldexp pow floor fmod hypot isfinite
  isnan log log10 log1p log2 max min printf rotate rsqrt sin sinh sqrt tan tanh trunc vstore16 emit`.split(/\s+/),
);
const TYPE_NAME = /^(u?(char|short|int|long)|half|float|double|bool|quad)\d*(x\d+)?$/;

/** A variable may hide one of these, but a kernel may not share its name: OpenCL's other functions, and the C library's. */
const FUNCTIONS = new Set(
  `acospi all any asinpi atan2pi atanpi bitselect clamp copysign cospi cross ctz degrees distance dot erf erfc exp10 exp2
  fdim fma fmax fmin fract frexp hadd ilogb isequal isgreater isgreaterequal isinf isless islessequal islessgreater
  isnormal isnotequal isordered isunordered ldexp length lgamma logb mad mad24 maxmag minmag mix modf mul24 nan nextafter
  normalize popcount pow pown powr prefetch radians remainder remquo rhadd rint rootn round select shuffle shuffle2
  sign signbit sincos sinpi smoothstep step tanpi tgamma upsample abort calloc exit free malloc memcmp memcpy memmove
  memset puts strlen`.split(/\s+/),
);

function plainName(wanted: string): string {
  return wanted.replace(/\W/g, "").replace(/^[_\d]+/, "") || "value";
}

function isSafe(name: string): boolean {
  return /^[a-z][A-Za-z0-9]*$/.test(name) && !TAKEN.has(name) && !TYPE_NAME.test(name);
}

export function kernelName(wanted: string, typeNames: readonly string[]): string {
  const name = plainName(wanted);
  return isSafe(name) && !FUNCTIONS.has(name) && !/^v(load|store)/.test(name) && !typeNames.includes(name)
    ? name
    : `${name}_`;
}

export class Names {
  readonly #given = new Map<object, string>();
  readonly #taken: Set<string>;
  /** The last number that was added to each name. */
  readonly #counts = new Map<string, number>();

  constructor(taken: Iterable<string>) {
    this.#taken = new Set(taken);
  }

  /** The same each time for one `owner`, and different for each. */
  of(owner: object, wanted: string): string {
    let name = this.#given.get(owner);
    if (name !== undefined) return name;
    const plain = plainName(wanted);
    const ending = isSafe(plain) ? "" : "_";
    name = plain + ending;
    let count = this.#counts.get(plain) ?? 1;
    while (this.#taken.has(name)) name = `${plain}_${++count}${ending}`;
    this.#counts.set(plain, count);
    this.#taken.add(name);
    this.#given.set(owner, name);
    return name;
  }
}
