import { expectTypeOf } from "bun:test";
import type { Signatures } from "../../src/layout/signature-types.ts";
import { struct } from "../../src/layout/struct.ts";

type Show<Parameter> = Parameter extends {
  name: infer N extends string;
  kind: infer K extends string;
  type: infer T extends string;
}
  ? `${K} ${T} ${N}`
  : Parameter;

/** One string for each parameter of each kernel, as in "f: global float x". */
type Summary<Found> = Found extends { name: infer Name extends string; parameters: infer Parameters }
  ? `${Name}: ${[Parameters] extends [never] ? "none" : Extract<Show<Parameters>, string>}`
  : Found;

declare function read<Source extends string>(source: Source): Summary<Signatures<Source>>;
declare const text: string;
declare const count: number;
declare const precision: "float" | "double";

// Spellings
expectTypeOf(read("void kernel f(int n) {}")).toEqualTypeOf<"f: value int n">();
expectTypeOf(read("kernel void f(int n, global const float* x) {}")).toEqualTypeOf<
  "f: value int n" | "f: global float x"
>();
expectTypeOf(read("__kernel void f(__constant float4 *restrict x,\r\n\t__local uint * t);")).toEqualTypeOf<
  "f: constant float4 x" | "f: local uint t"
>();
expectTypeOf(read("kernel void f(unsigned a, unsigned long int b, signed char c, short int d) {}")).toEqualTypeOf<
  "f: value uint a" | "f: value ulong b" | "f: value char c" | "f: value short d"
>();
expectTypeOf(read("kernel void f(global struct Foo*const p, global float z[], read_only pipe int q) {}")).toEqualTypeOf<
  "f: global Foo p" | "f: global float z" | "f: pipe int q"
>();
expectTypeOf(read("kernel void f() {}kernel void g( void ) {};kernel\nvoid\nh\n(\n) {}")).toEqualTypeOf<
  "f: none" | "g: none" | "h: none"
>();
expectTypeOf(
  read(`
  __attribute__((reqd_work_group_size(8, 1, 1))) kernel void a(int n) {}
  kernel __attribute__((reqd_work_group_size((8), 1, 1))) __attribute__ ((vec_type_hint(int))) void b(int n) {}
  kernel void __attribute__((work_group_size_hint(8, 1, 1))) c(int n) {}`),
).toEqualTypeOf<"a: value int n" | "b: value int n" | "c: value int n">();

// What only looks like a kernel, or like a comment
expectTypeOf(
  read(`
  // kernel void no(int n) { /*
  /* kernel void no(int n) { // } " */
  // continued \\
  kernel void no(int n) {}
  #define kernel_radius 2
  int my_kernel (int kernel_size) { printf("/* \\" kernel void no(int n) \\\\"); return '"' + '\\"' + '#'; }
  kernel void f(int n, // the count, (or so)
                /* float gone, */ float a) {} // the end`),
).toEqualTypeOf<"f: value int n" | "f: value float a">();

expectTypeOf(read("char a = '\\n', b = '\\\\'; kernel void f(int \\\r\n n) {}")).toEqualTypeOf<"f: value int n">();

// Directives that change no signature
expectTypeOf(
  read(`#pragma OPENCL EXTENSION cl_khr_fp64 : enable
  #define N 4
  #define TWICE(x) \\
    (2 * (x))
  kernel void f(int n) {
  #if N > 2
  #endif
  }`),
).toEqualTypeOf<"f: value int n">();
expectTypeOf(read("#if A\nkernel void f(int n) {}\n#else\nkernel void f(float a) {}\n#endif")).toEqualTypeOf<
  "f: value int n" | "f: value float a"
>();

// A macro loosens what it touches, and no more
expectTypeOf(read("#define float double\nkernel void f(int n, global float* x) {}")).toEqualTypeOf<
  "f: value int n" | "f: global  x"
>();
expectTypeOf(read("kernel void f(ARGS) {} kernel void g(int n, IN(x)) {} kernel void h(int n) {}")).toEqualTypeOf<
  "f: unknown" | "g: unknown" | "h: value int n"
>();
expectTypeOf(read("kernel void f(int n EXTRA) {}")).toEqualTypeOf<"f: unknown">();
expectTypeOf(read("#define n m\nkernel void f(int n) {}")).toEqualTypeOf<"f: unknown">();
expectTypeOf(read("kernel void f(int n\n#if A\n, int m\n#endif\n) {}")).toEqualTypeOf<"f: unknown">();
expectTypeOf(read("kernel void f(BUFFER* x) {}")).toEqualTypeOf<"f: unknown BUFFER x">();

// Kernels that cannot be seen
expectTypeOf(read(text)).toEqualTypeOf<"more">();
expectTypeOf(read('#include "a.h"\nkernel void f(int n) {}')).toEqualTypeOf<"more" | "f: value int n">();
expectTypeOf(
  read('#if A\nkernel void f(int n) {}\n#else\n# include "f.cl"\n#endif\nkernel void g(int n) {}'),
).toEqualTypeOf<"more" | "f: unknown" | "g: value int n">();
expectTypeOf(read("#define MAKE(T) \\\n kernel void add_##T(T n) {}\nMAKE(int)")).toEqualTypeOf<"more">();
expectTypeOf(read("#define ENTRY __kernel\nENTRY void f(int n) {}")).toEqualTypeOf<"more">();
expectTypeOf(read("#define f g\nkernel void f(int n) {}")).toEqualTypeOf<"more">();
expectTypeOf(read("kernel void NAME(int n) {}")).toEqualTypeOf<"more" | "NAME: value int n">();
expectTypeOf(read("kernel SIZE(64) void f(int n) {}")).toEqualTypeOf<"more">();
expectTypeOf(read("KERNEL void f(int n) {}")).toEqualTypeOf<"more">();
expectTypeOf(read("kernel\n#if A\nvoid f(int n) {}\n#endif")).toEqualTypeOf<"more">();
expectTypeOf(read('#if 0\n5" disk\n#endif\nkernel void f(int n) {}')).toEqualTypeOf<"more">();

// Holes in a template
expectTypeOf(read(`${text}\nkernel void f(int n) { /* a */ ${text}; } // b`)).toEqualTypeOf<
  "more" | "f: value int n"
>();
expectTypeOf(read(`#define N ${count}\nkernel void f(int n) {}`)).toEqualTypeOf<"more" | "f: value int n">();
expectTypeOf(read(`kernel void f(global ${text}* x) {} kernel void g(int n) {}`)).toEqualTypeOf<
  "more" | "f: unknown" | "g: value int n"
>();
expectTypeOf(read(`kernel void f_${text}(int n) {}`)).toEqualTypeOf<"more">();
expectTypeOf(read(`kernel void f(global ${precision}* x) {}`)).toEqualTypeOf<
  "f: global float x" | "f: global double x"
>();
const Body = struct("Body", { mass: "float" });
expectTypeOf(read(`${Body.declaration}${Body.declaration}kernel void f(Body b) {}`)).toEqualTypeOf<"f: value Body b">();
