"""Makes hard matrices, and measures the errors of results in doubles. support.ts sends one request on each line."""

import base64
import json
import sys

import numpy as np
from numpy.linalg import norm

rng = np.random.default_rng(1)


def orthonormal(m, n):
    return np.linalg.qr(rng.standard_normal((m, n)))[0]


def with_values(m, n, values):
    return orthonormal(m, len(values)) * values @ orthonormal(n, len(values)).T


def with_eigenvalues(values):
    q = orthonormal(len(values), len(values))
    return q * values @ q.T


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


def families(m, n, info):
    k, eps, huge = min(m, n), float(info.eps), float(info.max) ** 0.8
    normal = lambda: rng.standard_normal((m, n))
    falling = lambda least, count=k: np.geomspace(1, least, count)
    index = np.arange(k)
    tame = lambda: with_values(m, n, falling(0.01))
    regular = lambda: {
        "random": normal(),
        "ill-conditioned": with_values(m, n, falling(100 * eps)),
        "huge": tame() * huge,
        "tiny": tame() / huge,
        "graded rows": tame() * falling(1e-12, m)[:, None],
        "graded columns": tame() * falling(1e-12, n)[::-1],
        "permutation": np.eye(m, n)[rng.permutation(m)],
        "orthogonal": with_values(m, n, np.ones(k)),
    }
    deficient = lambda: {
        "half the rank": with_values(m, n, falling(0.1) * (index < (k + 1) // 2)),
        "ones": np.ones((m, n)),
        "zeros": np.zeros((m, n)),
        "repeated columns": normal()[:, np.arange(n) % 2],
    }
    definite = lambda: {
        "well-conditioned": with_eigenvalues(falling(0.1)),
        "ill-conditioned": with_eigenvalues(falling(100 * eps)),
        "huge": with_eigenvalues(falling(0.1)) * huge,
        "tiny": with_eigenvalues(falling(0.1)) / huge,
        "graded": with_eigenvalues(falling(0.1)) * falling(1e-8) * falling(1e-8)[:, None],
        "Laplacian": tridiagonal(np.full(k, 2.0), np.full(k - 1, -1.0)),
    }
    return {
        "regular": regular,
        "any": lambda: {**regular(), **deficient(), "past the precision": with_values(m, n, falling(eps**2))},
        "clear rank": lambda: {"full": tame(), "huge": tame() * huge, "tiny": tame() / huge, **deficient()},
        "tame": lambda: {"first": tame(), "second": tame(), "huge": tame() * huge, "tiny": tame() / huge},
        "triangles": lambda: {
            "dominant": normal() + np.eye(k) * (2 + k) ** 0.5,
            "graded": (normal() + np.eye(k) * (2 + k)) * falling(1e-12),
        },
        "definite": definite,
        "symmetric": lambda: {
            **definite(),
            "indefinite": with_eigenvalues(rng.standard_normal(k)),
            "repeated": with_eigenvalues(index % 3 - 1.0),
            "clustered": with_eigenvalues(1 + 10 * eps * index),
            "opposite pairs": with_eigenvalues((index // 2 + 1.0) * (-1) ** index),
            "Wilkinson": tridiagonal(np.abs(index - k // 2) * 1.0, np.ones(k - 1)),
            "glued Wilkinson": tridiagonal(np.abs(index % 7 - 3.0), np.where(index[1:] % 7, 1, eps**0.5)),
            "diagonal": np.diag(rng.permutation(k) * 1.0),
            "ones": np.ones((k, k)),
            "zeros": np.zeros((k, k)),
        },
        "sides": lambda: {"random": normal()},
    }


def make(dtype, family, m, n):
    made = families(m, n, np.finfo(dtype))[family]()
    return {"kinds": list(made), "data": base64.b64encode(np.array(list(made.values()), dtype).tobytes()).decode()}


def size(x):
    """The Frobenius norm, without overflow."""
    unit = np.abs(x).max()
    return unit and unit * norm(x / unit)


def share(error, whole):
    return size(error) and size(error) / whole


def departure(q):
    return np.abs(q.T @ q - np.eye(q.shape[1])).max()


def exactly(holds):
    return 0 if holds else np.inf


def symmetric(a):
    return np.tril(a) + np.tril(a, -1).T


def residual(a, x, b):
    return {"residual": share(a @ x - b, size(a) * size(x))}


def against_numpy(a, x, expected):
    """The rank is clear, and the condition number is at most 100."""
    return {"difference from NumPy": share(x - expected, 100 * size(expected))}


def log_determinant(a, sign, log):
    expected = np.linalg.slogdet(a)
    return {"sign": exactly(sign == expected[0]), "log": abs(log - expected[1]) / (100 + abs(expected[1]))}


ERRORS = {
    "solve": lambda a, b, x: residual(a, x, b),
    "lower": lambda a, b, x: residual(np.tril(a), x, b),
    "upper": lambda a, b, x: residual(np.triu(a), x, b),
    "inv": lambda a, x: residual(a, x, np.eye(len(a))),
    "slogdet": log_determinant,
    "lstsq": lambda a, b, x: against_numpy(a, x, np.linalg.lstsq(a, b, 1e-4)[0]),
    "pinv": lambda a, x: against_numpy(a, x, np.linalg.pinv(a, 1e-4)),
    "cholesky": lambda a, l: {
        "residual": share(l @ l.T - symmetric(a), size(a)),
        "form": exactly((np.triu(l, 1) == 0).all() and (np.diag(l) > 0).all()),
    },
    "qr": lambda a, q, r: {
        "residual of a column": max(share(error, size(own)) for error, own in zip((q @ r - a).T, a.T)),
        "orthogonality": departure(q),
        "form": exactly((np.tril(r, -1) == 0).all()),
    },
    "eigh": lambda a, values, vectors: {
        "residual": share(symmetric(a) @ vectors - vectors * values, size(a)),
        "orthogonality": departure(vectors),
        "values": share(values - np.linalg.eigvalsh(a), size(a)),
        "order": exactly((np.diff(values) >= 0).all()),
    },
    "svd": lambda a, u, s, vt: {
        "residual": share(u * s @ vt - a, size(a)),
        "orthogonality": max(departure(u), departure(vt.T)),
        "values": share(s - np.linalg.svd(a, compute_uv=False), size(a)),
        "order": exactly((np.diff(s) <= 0).all() and (s >= 0).all()),
    },
}


def judge(dtype, name, arrays):
    """For each matrix, its errors in units of ε. An array with one matrix serves them all."""
    loaded = {key: np.frombuffer(base64.b64decode(data), dtype).reshape(shape) for key, (shape, data) in arrays.items()}
    verdicts = []
    for at in range(len(loaded["a"])):
        own = {key: array[at % len(array)].astype(float) for key, array in loaded.items()}
        errors = ERRORS[name](**own) if all(np.isfinite(x).all() for x in own.values()) else {"finiteness": np.inf}
        verdicts.append({key: min(1e30, float(error) / float(np.finfo(dtype).eps)) for key, error in errors.items()})
    return verdicts


for line in sys.stdin:
    request, *arguments = json.loads(line)
    print(json.dumps({"make": make, "judge": judge}[request](*arguments)), flush=True)
