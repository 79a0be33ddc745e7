/** A file of the kind that libraries have: a program launches one of its many kernels, and some have barriers. */
export function library(value: number): string {
  const reduction = (index: number) => `
    kernel void fold${index}(global real* x, local real* t, int n) {
      int i = get_local_id(0);
      t[i] = x[i] * ${index};
      for (int s = n / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < s) t[i] += t[i + s];
      }
      if (i == 0) x[get_group_id(0)] = t[0];
    }`;
  const unused = Array.from({ length: 30 }, (_, index) => reduction(index)).join("");
  return `typedef float real;\nkernel void set(global int* x) { x[0] = ${value}; }${unused}`;
}

export function oneKernel(value: number): string {
  return `kernel void set(global int* x) { x[0] = ${value}; }`;
}
