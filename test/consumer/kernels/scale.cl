#include "real.h"

kernel void scale(real factor, global real* values) { values[get_global_id(0)] *= factor; }
