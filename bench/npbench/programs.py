"""The programs of programs.ts. `xp` is numpy, cupy or torch, and where PyTorch has a faster call, it gets that."""

if xp.__name__ == "numpy":
    from scipy import linalg, sparse
elif xp.__name__ == "cupy":
    from cupyx.scipy import linalg, sparse
else:
    # Its convolutions would otherwise keep only 10 bits of a float.
    xp.backends.cudnn.allow_tf32 = False
    xp.backends.cudnn.benchmark = True


def gemm(a, b, c):
    return 1.5 * (a @ b) + 1.2 * c


def k3mm(a, b, c, d):
    return a @ b @ c @ d


def gemver(a, u1, v1, u2, v2, y, z):
    updated = a + u1 * v1 + u2 * v2
    x = 1.2 * (y @ updated) + z
    return 1.5 * (updated @ x)


def gesummv(a, b, x):
    return 1.5 * (a @ x) + 1.2 * (b @ x)


def atax(a, x):
    return (a @ x) @ a


def doitgen(a, c):
    return (a.reshape(-1, len(c)) @ c).reshape(a.shape)


def cholesky(a):
    return xp.linalg.cholesky(a)


def trisolv(a, b):
    if is_torch: return xp.linalg.solve_triangular(a, b[:, None], upper=False)
    return linalg.solve_triangular(a, b, lower=True, check_finite=False)


def spmv(offsets, columns, values, x):
    if is_torch: return xp.sparse_csr_tensor(offsets, columns, values, (len(x), len(x))) @ x
    return sparse.csr_matrix((values, columns, offsets), (len(x), len(x))) @ x


def floydWarshall(path):
    if is_torch: return torch_floydWarshall(path)
    for k in range(len(path)):
        path = xp.minimum(path, path[:, k, None] + path[k])
    return path


def torch_floydWarshall(path):
    for k in range(len(path)):
        path = torch_shortened(path, path[:, k, None], path[k])
    return path


def torch_shortened(path, to, onward):
    return xp.minimum(path, to + onward)


def stockhamFft(z):
    if is_torch: return xp.view_as_real(xp.fft.fft(xp.view_as_complex(z.view(-1, 2))))
    return xp.fft.fft(z.view(complex)).view(float)


def covariances(data):
    return xp.cov(data.T)


def azimint(data, radius):
    if is_torch: return torch_azimint(data, radius)
    return xp.histogram(radius, 1000, weights=data)[0] / xp.histogram(radius, 1000)[0]


def torch_azimint(data, radius):
    least, most = radius.aminmax()
    bins = ((radius - least) * (1000 / (most - least))).long().clamp(max=999)
    return xp.bincount(bins, data, 1000) / xp.bincount(bins, None, 1000)


def jacobi1d(a, b):
    b[1:-1] = 0.33333 * (a[:-2] + a[1:-1] + a[2:])
    a[1:-1] = 0.33333 * (b[:-2] + b[1:-1] + b[2:])


def jacobi2d(a, b):
    b[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, 1:-1])
    a[1:-1, 1:-1] = 0.2 * (b[1:-1, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:] + b[2:, 1:-1] + b[:-2, 1:-1])


def heat3d(a, b):
    for u, out in (a, b), (b, a):
        here = u[1:-1, 1:-1, 1:-1]
        dz, dy = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1], u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
        out[1:-1, 1:-1, 1:-1] = here + 0.125 * (dz + dy + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2] - 6 * here)


def fdtd2d(hz, ex, ey):
    ey[0] = 1
    ey[1:] -= 0.5 * (hz[1:] - hz[:-1])
    ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
    hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


def hdiff(field, coeff):
    lap = 4 * field[1:-1, 1:-1] - (field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2])
    down, across = lap[1:, 1:-1] - lap[:-1, 1:-1], lap[1:-1, 1:] - lap[1:-1, :-1]
    down = xp.where(down * (field[2:-1, 2:-2] - field[1:-2, 2:-2]) > 0, 0, down)
    across = xp.where(across * (field[2:-2, 2:-1] - field[2:-2, 1:-2]) > 0, 0, across)
    return field[2:-2, 2:-2] - coeff * (down[1:] - down[:-1] + across[:, 1:] - across[:, :-1])


def nbody(position, velocity, mass):
    dx, dy, dz = (axis - axis[:, None] for axis in position.T)
    pull = (dx * dx + dy * dy + dz * dz + 0.01) ** -1.5
    velocity += 1e-4 * xp.stack([(d * pull) @ mass for d in (dx, dy, dz)], 1)
    position += 1e-4 * velocity


def cavityFlow(u, v, p):
    h, dt = 0.01, 1e-4
    ux, vx = ((f[1:-1, 2:] - f[1:-1, :-2]) / (2 * h) for f in (u, v))
    uy, vy = ((f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * h) for f in (u, v))
    source = h * h * ((ux + vy) / dt - ux * ux - 2 * uy * vx - vy * vy)
    for _ in range(20):
        p[1:-1, 1:-1] = (p[1:-1, 2:] + p[1:-1, :-2] + p[2:, 1:-1] + p[:-2, 1:-1] - source) / 4
        p[:, -1] = p[:, -2]
        p[0] = p[1]
        p[:, 0] = p[:, 1]
        p[-1] = 0
    def moved(f, rise):
        here = f[1:-1, 1:-1]
        carried = u[1:-1, 1:-1] * (here - f[1:-1, :-2]) + v[1:-1, 1:-1] * (here - f[:-2, 1:-1])
        spread = f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1] - 4 * here
        return here + dt / h * (0.1 / h * spread - carried - rise / 2)
    u[1:-1, 1:-1], v[1:-1, 1:-1] = moved(u, p[1:-1, 2:] - p[1:-1, :-2]), moved(v, p[2:, 1:-1] - p[:-2, 1:-1])


def mandelbrot(re, im):
    x, y, count = (0 * re * im for _ in range(3))
    for _ in range(50):
        inside = x * x + y * y < 4
        x, y = xp.where(inside, x * x - y * y + (3 * re - 2), x), xp.where(inside, 2 * x * y + im, y)
        count = count + inside
    return count


def softmax(x):
    if is_torch: return x.softmax(-1)
    e = xp.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def mlp(x, w1, b1, w2, b2, w3, b3):
    hidden = (x @ w1 + b1).clip(0)
    return softmax((hidden @ w2 + b2).clip(0) @ w3 + b3)


def conv2d(images, weights, bias):
    if is_torch: return xp.conv2d(images.permute(0, 3, 1, 2), weights.permute(3, 2, 0, 1), bias).permute(0, 2, 3, 1)
    patches = xp.lib.stride_tricks.sliding_window_view(images, weights.shape[:2], (1, 2))
    return xp.tensordot(patches, weights, ((4, 5, 3), (0, 1, 2))) + bias


def arcDistance(theta1, phi1, theta2, phi2):
    h = xp.sin((theta2 - theta1) / 2) ** 2 + xp.cos(theta1) * xp.cos(theta2) * xp.sin((phi2 - phi1) / 2) ** 2
    return 2 * xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h))


def compute(a, b):
    return a.clip(2, 10) * 4 + b * 3 + 9


def goFast(a):
    return a + xp.tanh(a.diagonal()).sum()


def simulate(step, count, *arrays):
    """Takes `count` steps from copies of the arrays, and gives the first."""
    arrays = [x.clone() if is_torch else x.copy() for x in arrays]
    for _ in range(count):
        step(*arrays)
    return arrays[0]
