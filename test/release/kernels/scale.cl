#include "real.h"

kernel void scale(real factor, global real* values) { values[get_global_id(0)] *= factor * GAIN; }

kernel void advance(global const Step* steps, local int* spare, global real* values) {
  spare[0] = steps->add;
  values[0] = values[0] * steps->by + spare[0];
}
