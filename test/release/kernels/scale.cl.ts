// Written by `bun-opencl types`. Edit the .cl file and run that again.

/** What the type checker reads in place of the source: its kernels, with macros and typedefs resolved. */
type Signatures = `
kernel void advance(global Step* steps, local int* spare, global float* values);
kernel void scale(float factor, global float* values);
`;

const source: string = `#line 1 "<defines>"
#define REAL float
#define GAIN 2
#line 1 "<source>"
#line 1 "scale.cl"
#line 1 "real.h"
typedef REAL real;
typedef struct { real by; int add; } Step;


#line 2 "scale.cl"

kernel void scale(real factor, global real* values) { values[get_global_id(0)] *= factor * GAIN; }

kernel void advance(global const Step* steps, local int* spare, global real* values) {
  spare[0] = steps->add;
  values[0] = values[0] * steps->by + spare[0];
}
`;

/** The OpenCL C source with its includes in place, for `gpu.compile`. */
export default source as Signatures;
