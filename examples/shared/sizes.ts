/** Reads the command line's arguments as whole numbers, in the order of `defaults`. */
export function sizesFromArguments<Name extends string>(defaults: Record<Name, number>): Record<Name, number> {
  const names = Object.keys(defaults);
  const given = process.argv.slice(2).map(Number);
  if (given.length > names.length || !given.every((size) => Number.isInteger(size) && size >= 1)) {
    console.error(`The arguments are [${names.join("] [").toUpperCase()}], as whole numbers from 1 up.`);
    process.exit(2);
  }
  return { ...defaults, ...Object.fromEntries(given.map((size, at) => [names[at], size])) };
}
