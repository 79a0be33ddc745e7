"""PyTorch, JAX, CuPy or NumPy, as their users write them: one expression over named arrays, which allocates its own result.

harness/peer.ts describes the protocol. A job's name is the JSON that arrays/race.ts makes, in base64.
"""

import base64
import importlib
import json
import os
import sys
import time


def reply(text):
    print("@" + text.replace("\n", " "), flush=True)


name, exchange_path = sys.argv[1:3]
# JAX would take most of the memory that the others need.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
try:
    import numpy as np

    library = importlib.import_module(name)
except ImportError as error:
    reply(f"absent {sys.executable} has no module {error.name}; PYTHON names another interpreter")
    sys.exit()
if name != "numpy" and not (library.default_backend() == "gpu" if name == "jax" else library.cuda.is_available()):
    reply("absent there is no CUDA device")
    sys.exit()

if name == "torch":
    library.backends.cuda.matmul.allow_tf32 = False
    upload, wait = lambda host: library.from_numpy(host).cuda(), library.cuda.synchronize
    download = lambda value: value.cpu().numpy() if library.is_tensor(value) else value
elif name == "jax":
    library.config.update("jax_default_matmul_precision", "highest")
    upload, wait, download = library.device_put, lambda: library.block_until_ready(result), np.asarray
elif name == "numpy":
    upload, wait, download = np.array, lambda: None, np.asarray
else:
    upload, wait, download = library.asarray, library.cuda.runtime.deviceSynchronize, library.asnumpy

exchange = np.asarray(np.memmap(exchange_path, np.uint8, "r+"))
OUT = exchange.reshape(3, -1)[2]


def prepare(job):
    names = {"np": np, name: library}
    for key, (dtype, shape, start, end) in job["inputs"].items():
        names[key] = upload(exchange[start:end].view(dtype).reshape(shape))
    exec(job["setup"], names)
    return eval("lambda: " + job["expression"], names)


reply(f"ok {name} {library.__version__}")
for line in sys.stdin:
    request, *words = line.split()
    try:
        if request == "prepare":
            step = result = None
            job = json.loads(base64.b64decode(words[0]))
            step = prepare(job)
            reply("ok 0")
        elif request == "run":
            start = time.perf_counter()
            for _ in range(int(words[0])):
                result = None
                result = step()
            wait()
            reply(f"ok {time.perf_counter() - start}")
        else:
            if isinstance(result, tuple):
                result = result[0]
            if job.get("step", 1) > 1:
                result = result.reshape(-1)[:: job["step"]]
            output = np.ascontiguousarray(download(result), job["dtype"]).reshape(-1).view(np.uint8)[: OUT.size]
            OUT[: output.size] = output
            reply(f"ok {output.size}")
    except Exception as error:
        reply(f"error {error!r}")
