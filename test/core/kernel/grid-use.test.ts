import { expect, test } from "bun:test";
import { splittableKernels } from "../../../src/core/kernel/grid-use.ts";

const isSplittable = (source, options = "") => splittableKernels(source, options, ["k"]).length === 1;
const kernel = (body) => `kernel void k(global int* x) { x[get_global_id(0)] = ${body}; }`;
const OTHER = "kernel void other(global int* x, local int* tile) { barrier(CLK_LOCAL_MEM_FENCE); }\n";

test.each([
  ["a plain kernel", kernel("1")],
  ["one beside a kernel that can tell", OTHER + kernel("1") + OTHER.replace("other", "third")],
  ["underscored keywords", "__kernel __attribute__((vec_type_hint(int))) void k(__global int* __restrict x) {}"],
  ["comments and strings", `/* barrier */ ${kernel('printf("get_local_id // %d")')} // get_group_id`],
  ["helpers and macros", `#define ID get_global_id(0)\nint twice(int v) { return 2 * v; }${kernel("twice(ID)")}`],
  ["unused helpers and macros", `#define CAT(a, b) a##b\nint lane() { return get_local_id(0); }${kernel("1")}`],
  ["a macro for the return type", `#define T int\nT lane() { return get_local_id(0); }${kernel("1")}`],
  ["conditionals", `#if A\n${OTHER}#else\ntypedef struct { int a; } S;\n#endif\n${kernel("\n#if B\n(1)\n#endif\n")}`],
  ["a kernel that a macro defines", "#define MAKE(name) kernel void name(global int* x) { *x = 1; }\nMAKE(k)"],
  ["recursive macros", `#define A B\n#define B A\n${kernel("A")}`],
])("%s cannot tell", (_, source) => expect(isSplittable(source)).toBe(true));

test.each(
  `get_global_size(0) get_global_offset(0) get_global_linear_id() get_local_id(0) get_local_size(0) get_group_id(0)
  get_local_linear_id() get_enqueued_local_size(0) get_num_groups(0) barrier(0) work_group_reduce_add(1)
  get_sub_group_id() get_max_sub_group_size() sub_group_broadcast(1,0) intel_sub_group_shuffle(1,0)
  async_work_group_copy() enqueue_kernel() asm("") __asm__("") __nvvm_read_ptx_sreg_tid_x()
  __builtin_amdgcn_workitem_id_x() _Z12get_local_idj(0) _local_id_x`.split(/\s+/),
)("%s tells", (call) => expect(isSplittable(kernel(call))).toBe(false));

const LANE = "return get_local_id(0);";
test.each([
  ["a local parameter", "kernel void k(local int* tile) {}"],
  ["a local array", "kernel void k() { __local int tile[4]; }"],
  ["a local typedef", "typedef local int* Tile; kernel void k(Tile tile) {}"],
  ["a required size", "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k() {}"],
  ["a required size on a prototype", `__attribute__((reqd_work_group_size(4, 1, 1))) kernel void k(); ${kernel(1)}`],
  ["a helper's helper, defined later", `int a(); int b() { return a(); } ${kernel("b()")} int a() { ${LANE} }`],
  ["an overload", `int __attribute__((overloadable)) f(int v) { ${LANE} } int f(float v) {} ${kernel("f(1)")}`],
  ["a kernel that it calls", OTHER + kernel("other(x, 0)")],
  ["a macro of a macro", `#define A B(0)\n#define B get_local_id\n${kernel("A")}`],
  ["a macro in any branch", `#if X\n#define A 1\n#else\n#define A get_local_id(0)\n#endif\n${kernel("A")}`],
  ["a redefined get_global_id", `#define get_global_id get_local_id\n${kernel("1")}`],
  ["token pasting", `#define GET(a, b) get_##a##b(0)\n${kernel("GET(lo, cal_id)")}`],
  ["a digraph", `%:define GET(a) get_%:%:a(0)\n${kernel("GET(lo)")}`],
  ["a trigraph", kernel("get_lo??/\ncal_id(0)")],
  ["a continued line", kernel("get_lo\\ \r\ncal_id(0)")],
  ["a comment marker in a string", kernel('printf("/*") + get_local_id(0) + printf("*/")')],
  ["a comment marker after a lone quote", kernel("\n#if 0\ndon't /*\n#endif\nget_local_id(0) /**/")],
  ["an include", `# /**/ include "lane.h"\n${kernel("lane()")}`],
  ["a helper that a macro defines", `#define MAKE(name) int name() { ${LANE} }\nMAKE(f)\n${kernel("f()")}`],
  ["a helper hidden before another", `#define MAKE int f() { ${LANE} }\nMAKE int g() {}\n${kernel("f()")}`],
  ["a helper that a macro renames", `#define g f\nint g() { ${LANE} }\n${kernel("f()")}`],
  ["a helper with two headings", `int\n#if X\nf\n#else\ng\n#endif\n() { ${LANE} }${kernel("f()")}`],
  ["a helper in parentheses", `int (f)() { ${LANE} }${kernel("f()")}`],
  ["an alias", `int g() { ${LANE} } int f() __attribute__((alias("g"))); ${kernel("f()")}`],
  ["a brace in a macro", `#define NEXT } int f() {\nint g() { NEXT ${LANE} }${kernel("f()")}`],
  ["a brace in a dead branch", `int f() {\n#if 0\n} int g() {\n#endif\n${LANE} }${kernel("f()")}`],
  ["a heading in each branch", `#if X\nint f() {\n#else\nint g() {\n#endif\n${LANE} }${kernel("f()")}`],
])("%s tells", (_, source) => expect(isSplittable(source)).toBe(false));

test("options count as source", () => {
  const source = kernel("VALUE");
  const harmless = ["-DVALUE=1 -D UNUSED=barrier -cl-mad-enable -I folder -w", '-D VALUE="1 + 2" -cl-std=CL3.0'];
  const telling = [
    "-D VALUE=get_local_id(0)",
    '-DVALUE="1 + get_group_id(0)"',
    "-include a.h",
    "@file",
    "-cl-std=CLC++",
  ];
  expect(harmless.filter((options) => !isSplittable(source, options))).toEqual([]);
  expect(telling.filter((options) => isSplittable(source, options))).toEqual([]);
});
