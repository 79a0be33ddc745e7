// The kernels that every contender runs.

// One link of a chain. Its last value depends on all four arguments of every launch, so none can be left unset.
kernel void link(int step, float weight, global const uint* from, global uint* to) {
  uint i = get_global_id(0);
  to[i] = (step == 0 ? i : from[i]) * 3u + (uint)step + (uint)weight;
}

// Out of place: the traffic is the same, and the result does not depend on the number of repeats.
kernel void saxpy(float a, global const float* x, global const float* y, global float* out) {
  size_t i = get_global_id(0);
  out[i] = a * x[i] + y[i];
}
