"""The kernels of kernels.ts in Numba's CUDA dialect, typed as tightly as it allows, and without index checks.

Its one argument is a job in JSON. It reads each input from the job's folder, writes `out` there, and prints the median
seconds of a launch.
"""
import json
import math
import statistics
import sys
import time

import numpy as np

# Numba still looks for names that NumPy has dropped.
for old, new in {"row_stack": "vstack", "in1d": "isin", "trapz": "trapezoid"}.items():
    if not hasattr(np, old):
        setattr(np, old, getattr(np, new))

from numba import cuda, float32, int32, uint32

job = json.loads(sys.argv[1])
K = np.array(job["roundConstants"], dtype=np.uint32)
START = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)


@cuda.jit
def saxpy(a, x, y, out):
    i = cuda.grid(1)
    out[i] = a * x[i] + y[i]


@cuda.jit
def mandelbrot(side, most, out):
    column, row = cuda.grid(2)
    step = float32(3) / float32(side)
    cx, cy = float32(column) * step - float32(2), float32(row) * step - float32(1.5)
    x, y, count = float32(0), float32(0), int32(0)
    while count < most and x * x + y * y <= float32(4):
        x, y = x * x - y * y + cx, float32(2) * x * y + cy
        count = int32(count + 1)
    out[row * side + column] = count


@cuda.jit
def stencil(side, grid, out):
    x, y = cuda.grid(2)
    i = y * side + x
    if 0 < x < side - 1 and 0 < y < side - 1:
        out[i] = float32(0.2) * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - side] + grid[i + side])


@cuda.jit(fastmath=True)
def nbody(count, bodies, out):
    tile = cuda.shared.array((256, 4), float32)
    i, lane = cuda.grid(1), cuda.threadIdx.x
    x, y, z = bodies[4 * i], bodies[4 * i + 1], bodies[4 * i + 2]
    ax, ay, az = float32(0), float32(0), float32(0)
    for start in range(0, count, 256):
        for part in range(4):
            tile[lane, part] = bodies[4 * (start + lane) + part]
        cuda.syncthreads()
        for k in range(256):
            dx, dy, dz = tile[k, 0] - x, tile[k, 1] - y, tile[k, 2] - z
            inverse = float32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + float32(0.01))
            pull = tile[k, 3] * inverse * inverse * inverse
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        cuda.syncthreads()
    out[4 * i], out[4 * i + 1], out[4 * i + 2], out[4 * i + 3] = ax, ay, az, float32(0)


@cuda.jit(device=True)
def rotr(x, n):
    return uint32((x >> uint32(n)) | (x << uint32(32 - n)))


@cuda.jit
def sha256(blocks, out):
    i = cuda.grid(1)
    constants = cuda.const.array_like(K)
    w = cuda.local.array(64, uint32)
    for t in range(16):
        w[t] = blocks[i * 16 + t]
    for t in range(16, 64):
        s0 = rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ (w[t - 15] >> uint32(3))
        s1 = rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ (w[t - 2] >> uint32(10))
        w[t] = w[t - 16] + s0 + w[t - 7] + s1
    a, b, c, d = uint32(START[0]), uint32(START[1]), uint32(START[2]), uint32(START[3])
    e, f, g, h = uint32(START[4]), uint32(START[5]), uint32(START[6]), uint32(START[7])
    for t in range(64):
        t1 = uint32(h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[t] + w[t])
        t2 = uint32((rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c)))
        h, g, f, e, d, c, b, a = g, f, e, uint32(d + t1), c, b, a, uint32(t1 + t2)
    end = (a, b, c, d, e, f, g, h)
    for t in range(8):
        out[i * 8 + t] = uint32(START[t]) + end[t]


dtype = {"int": np.int32, "uint": np.uint32}.get(job["type"], np.float32)
scalars = [np.int32(value) if isinstance(value, int) else np.float32(value) for value in job["scalars"]]
inputs = [cuda.to_device(np.fromfile(f"{job['folder']}/{name}", dtype)) for name in job["inputs"]]
out = cuda.to_device(np.zeros(job["outBytes"] // 4, dtype))
grid = tuple(size // group for size, group in zip(job["global"], job["local"]))
launch = globals()[job["name"]][grid, tuple(job["local"])]


def seconds_a_launch():
    began = time.perf_counter()
    for _ in range(job["repeats"]):
        launch(*scalars, *inputs, out)
    cuda.synchronize()
    return (time.perf_counter() - began) / job["repeats"]


print(statistics.median([seconds_a_launch() for _ in range(12)][2:]))
out.copy_to_host().tofile(f"{job['folder']}/out")
