"""PyOpenCL at its best: a memory pool, kernels built once, scalar types declared, outputs made ahead.

harness/peer.ts describes the protocol. A job takes its size and returns a Job.
"""

import sys
import time
from pathlib import Path
from typing import Callable, NamedTuple


def reply(text):
    print("@" + text.replace("\n", " "), flush=True)


try:
    import numpy as np
    import pyopencl as cl
except ImportError as error:
    reply(f"absent {sys.executable} has no module {error.name}; PYTHON names another interpreter")
    sys.exit()

import pyopencl.array as cl_array
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.clrandom import PhiloxGenerator
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import get_sum_kernel
from pyopencl.scan import InclusiveScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

exchange_path, kernels_path, platform_name, device_name = sys.argv[1:]
X, Y, OUT = np.asarray(np.memmap(exchange_path, np.uint8, "r+")).reshape(3, -1)

devices = [
    device
    for platform in cl.get_platforms()
    if platform_name in platform.name
    for device in platform.get_devices()
    if device_name in device.name
]
context = cl.Context(devices[:1])
queue = cl.CommandQueue(context)
pool = MemoryPool(ImmediateAllocator(queue))
program = cl.Program(context, Path(kernels_path).read_text()).build()


class Job(NamedTuple):
    step: Callable
    result: Callable
    wait: Callable = queue.finish


def upload(slot, size, dtype=np.float32):
    return cl_array.to_device(queue, slot.view(dtype)[:size], allocator=pool)


def poisoned(size, dtype=np.float32):
    array = cl_array.empty(queue, size, dtype, allocator=pool)
    cl.enqueue_fill_buffer(queue, array.data, np.uint32(0xFFFFFFFF), 0, array.nbytes).wait()
    return array


def launch(size):
    kernel = cl.Kernel(program, "link")
    kernel.set_scalar_arg_dtypes([np.int32, np.float32, None, None])
    arrays = poisoned(size), poisoned(size)
    x, y = (array.data for array in arrays)
    shape = (size,)

    def step(i):
        if i & 1:
            kernel(queue, shape, None, i, i % 7, y, x)
        else:
            kernel(queue, shape, None, i, i % 7, x, y)

    return Job(step, lambda: arrays[repeats & 1].get())


def saxpy(size):
    kernel = cl.Kernel(program, "saxpy")
    arrays = upload(X, size), upload(Y, size), poisoned(size)
    kernel.set_args(np.float32(2), *(array.data for array in arrays))
    return Job(lambda _: cl.enqueue_nd_range_kernel(queue, kernel, (size,), None), lambda: arrays[2].get())


def ordinary(size):
    return np.empty(size, np.float32)


def pinned(size):
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, size * 4)
    return cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, (size,), np.float32)[0]


def write(host):
    host[:] = X.view(np.float32)[: host.size]
    out = poisoned(host.size)
    return Job(lambda _: cl.enqueue_copy(queue, out.data, host), out.get)


def read(host):
    host[:] = np.nan
    x = upload(X, host.size)
    return Job(lambda _: cl.enqueue_copy(queue, host, x.data), lambda: host)


def add(size):
    kernel = ElementwiseKernel(context, "const float* x, const float* y, float* out", "out[i] = x[i] + y[i]")
    x, y, out = upload(X, size), upload(Y, size), poisoned(size)
    return Job(lambda _: kernel(x, y, out), out.get)


def total(size):
    kernel = get_sum_kernel(context, None, np.dtype(np.float32))
    x, out = upload(X, size), poisoned(1).reshape(())
    return Job(lambda _: kernel(x, out=out, allocator=pool), out.get, out.get)


def scan(size):
    kernel = InclusiveScanKernel(context, np.uint32, "a + b", neutral="0")
    x, out = upload(X, size, np.uint32), poisoned(size, np.uint32)
    return Job(lambda _: kernel(x, out, allocator=pool), out.get)


# copy_if and RadixSort make their own outputs, which the pool serves.
def keep_over_half(size):
    x = upload(X, size)
    out = count = None

    def step(_):
        nonlocal out, count
        out, count, _ = copy_if(x, "ary[i] > 0.5f")

    return Job(step, lambda: out[: int(count.get())].get(), lambda: count.get())


def sort(size):
    kernel = RadixSort(context, "unsigned int* keys", key_expr="keys[i]", sort_arg_names=["keys"])
    x = upload(X, size, np.uint32)
    out = None

    def step(_):
        nonlocal out
        (out,), _ = kernel(x, allocator=pool)

    return Job(step, lambda: out.get())


def random(size):
    generator = PhiloxGenerator(context, seed=1)
    out = poisoned(size)
    return Job(lambda _: generator.fill_uniform(out), out.get)


JOBS = {
    "launch": launch,
    "saxpy": saxpy,
    "write": lambda size: write(ordinary(size)),
    "read": lambda size: read(ordinary(size)),
    "pinned-write": lambda size: write(pinned(size)),
    "pinned-read": lambda size: read(pinned(size)),
    "map": add,
    "sum": total,
    "scan": scan,
    "filter": keep_over_half,
    "sort": sort,
    "random": random,
}


def run(job, wait_each):
    step, _, wait = job
    start = time.perf_counter()
    for i in range(repeats):
        step(i)
        if wait_each:
            wait()
    if not wait_each:
        wait()
    return time.perf_counter() - start


def export(job):
    output = job.result().reshape(-1).view(np.uint8)
    OUT[: output.size] = output
    return output.size


reply(f"ok PyOpenCL {cl.VERSION_TEXT}")
for line in sys.stdin:
    request, *words = line.split()
    try:
        if request == "prepare":
            job = None
            job = JOBS[words[0]](int(words[1]))
            reply("ok 0")
        elif request == "run":
            repeats = int(words[0])
            reply(f"ok {run(job, words[1] == '1')}")
        else:
            reply(f"ok {export(job)}")
    except Exception as error:
        reply(f"error {error!r}")
