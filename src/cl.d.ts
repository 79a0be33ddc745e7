// TypeScript 5.9 gives no type to an import `with { type: "text" }`.
declare module "*.cl" {
  const source: string;
  export default source;
}

declare module "*.c" {
  const source: string;
  export default source;
}
