"""The programs of programs.ts, for torch.compile and jax.jit. `xp` is torch or jax.numpy."""


def softmax(x):
    return nn.softmax(x, -1)


def layer_norm(x, gain, bias):
    if is_torch:
        return nn.layer_norm(x, gain.shape, gain, bias)
    centred = x - x.mean(-1, keepdims=True)
    return centred / xp.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5) * gain + bias


def rms_norm(x, gain):
    return x / xp.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gain


def nearest_centre(points, centres):
    return ((points[:, None, :] - centres) ** 2).sum(2).argmin(1)


def stencil(u):
    middle = u[1:-1, 1:-1]
    return middle + 0.2 * ((u[:-2, 1:-1] + u[2:, 1:-1]) + (u[1:-1, :-2] + u[1:-1, 2:]) - 4 * middle)


def training_step(x, labels, w1, w2):
    hidden = nn.relu(x @ w1)
    error = (nn.softmax(hidden @ w2, -1) - labels) / 128
    masked = xp.where(hidden > 0, error @ w2.T, 0)
    return w1 - 0.1 * (x.T @ masked), w2 - 0.1 * (hidden.T @ error)
