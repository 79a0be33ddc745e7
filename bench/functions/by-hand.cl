// The kernels of kernels.ts, as an OpenCL programmer would write them. SHA_K is defined by the host.

kernel void saxpy(float a, global const float* x, global const float* y, global float* out) {
  const int i = get_global_id(0);
  out[i] = a * x[i] + y[i];
}

kernel void mandelbrot(int side, int most, global int* out) {
  const int column = get_global_id(0), row = get_global_id(1);
  const float step = 3.0f / side;
  const float cx = column * step - 2, cy = row * step - 1.5f;
  float x = 0, y = 0;
  int count = 0;
  while (count < most && x * x + y * y <= 4) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
    count++;
  }
  out[row * side + column] = count;
}

kernel void stencil(int side, global const float* grid, global float* out) {
  const int x = get_global_id(0), y = get_global_id(1);
  const int i = y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1) {
    out[i] = 0.2f * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - side] + grid[i + side]);
  }
}

#define TILE 256

kernel void nbody(int count, global const float4* bodies, global float4* out) {
  local float4 tile[TILE];
  const float4 own = bodies[get_global_id(0)];
  float ax = 0, ay = 0, az = 0;
  for (int start = 0; start < count; start += TILE) {
    tile[get_local_id(0)] = bodies[start + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) {
      const float4 other = tile[k];
      const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      const float pull = other.w * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = (float4)(ax, ay, az, 0);
}

constant uint K[64] = {SHA_K};
#define ROTR(x, n) rotate(x, 32u - n)

kernel void sha256(global const uint* blocks, global uint* out) {
  const int i = get_global_id(0);
  uint w[64];
#pragma unroll
  for (int t = 0; t < 16; t++) w[t] = blocks[i * 16 + t];
#pragma unroll
  for (int t = 16; t < 64; t++) {
    const uint s0 = ROTR(w[t - 15], 7) ^ ROTR(w[t - 15], 18) ^ (w[t - 15] >> 3);
    const uint s1 = ROTR(w[t - 2], 17) ^ ROTR(w[t - 2], 19) ^ (w[t - 2] >> 10);
    w[t] = w[t - 16] + s0 + w[t - 7] + s1;
  }
  const uint start[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  uint a = start[0], b = start[1], c = start[2], d = start[3], e = start[4], f = start[5], g = start[6], h = start[7];
#pragma unroll
  for (int t = 0; t < 64; t++) {
    const uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + ((e & f) ^ (~e & g)) + K[t] + w[t];
    const uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
  }
  const uint end[8] = {a, b, c, d, e, f, g, h};
#pragma unroll
  for (int t = 0; t < 8; t++) out[i * 8 + t] = start[t] + end[t];
}
