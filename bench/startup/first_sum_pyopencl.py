import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

platform_name, device_name = sys.argv[1:]
platform = next(platform for platform in cl.get_platforms() if platform_name in platform.name)
device = next(device for device in platform.get_devices() if device_name in device.name)
queue = cl.CommandQueue(cl.Context([device]))
x = cl_array.to_device(queue, np.arange(1000, dtype=np.float32))
print("sum", int(cl_array.sum(x).get()), flush=True)
