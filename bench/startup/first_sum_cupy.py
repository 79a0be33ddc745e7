import cupy
import numpy as np

x = cupy.asarray(np.arange(1000, dtype=np.float32))
print("sum", int(x.sum()), flush=True)
