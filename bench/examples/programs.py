"""The examples, as a CuPy user would write them. Each takes NumPy arrays on the host, and gives one.

race.ts runs this text in peers/array_peer.py, where `xp` is CuPy or NumPy.
"""

import json
import math

import numpy as np

to_host = getattr(xp, "asnumpy", np.asarray)


def k_means(data, dimensions, k, rounds):
    points = xp.asarray(data).reshape(-1, dimensions)
    centers = points[:k].copy()
    labels = xp.arange(k)[:, None]
    for _ in range(rounds):
        nearest = ((centers * centers).sum(axis=1) - points @ (2 * centers).T).argmin(axis=1)
        # A product with a mask, since `add.at` would send every atomic to the same few addresses.
        members = (nearest == labels).astype(np.float32)
        sizes = members.sum(axis=1, keepdims=True)
        centers = xp.where(sizes > 0, members @ points / xp.maximum(sizes, 1), centers)
    return to_host(centers)


def transformer(file, input, heads):
    length = int(file[:8].view(np.uint64)[0])
    data = file[8 + length :]
    tensors = {
        name: xp.asarray(data[slice(*entry["data_offsets"])].view(np.float16).reshape(entry["shape"]))
        for name, entry in json.loads(file[8 : 8 + length].tobytes()).items()
    }

    def normalize(x, name):
        x = x - x.mean(axis=-1, keepdims=True)
        x = x / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5)
        return x * tensors[name + ".weight"] + tensors[name + ".bias"]

    def linear(x, name):
        return x @ tensors[name + ".weight"] + tensors[name + ".bias"]

    x = xp.asarray(input).reshape(-1, tensors["ln_1.weight"].size)
    tokens = len(x)
    q, k, v = linear(normalize(x, "ln_1"), "attn.c_attn").reshape(tokens, 3, heads, -1).transpose(1, 2, 0, 3)
    scores = q @ k.transpose(0, 2, 1) / math.sqrt(q.shape[-1])
    scores = xp.where(xp.tri(tokens, dtype=bool), scores, np.float32(-np.inf))
    powers = xp.exp(scores - scores.max(axis=-1, keepdims=True))
    drawn = (powers / powers.sum(axis=-1, keepdims=True)) @ v
    x = x + linear(drawn.transpose(1, 0, 2).reshape(tokens, -1), "attn.c_proj")
    wide = linear(normalize(x, "ln_2"), "mlp.c_fc")
    active = 0.5 * wide * (1 + xp.tanh(math.sqrt(2 / math.pi) * (wide + 0.044715 * wide**3)))
    return to_host(x + linear(active, "mlp.c_proj"))


def analytics(day, product, quantity, brand, cents, firstDay, lastDay, limit):
    day, product, quantity, brand, cents = map(xp.asarray, (day, product, quantity, brand, cents))
    rows = xp.flatnonzero((day >= firstDay) & (day <= lastDay))
    sold = product[rows]
    totals = xp.bincount(brand[sold], weights=quantity[rows] * cents[sold])
    best = xp.argsort(-totals)[:limit]
    return np.column_stack([to_host(best), to_host(totals[best])])


def spectrogram(samples, frame, hop):
    sound = xp.asarray(samples)
    shape = ((len(sound) - frame) // hop + 1, frame)
    frames = xp.lib.stride_tricks.as_strided(sound, shape, (hop * sound.itemsize, sound.itemsize))
    window = xp.sin(math.pi / frame * xp.arange(frame, dtype=np.float32)) ** 2 / 32768
    decibels = 20 * xp.log10(xp.abs(xp.fft.rfft(frames * window)) / (frame / 4))
    shades = xp.rint(xp.clip(255 + 255 / 80 * decibels, 0, 255)).astype(np.uint8)
    return to_host(xp.ascontiguousarray(shades.T[::-1]))


def page_rank(pages, sources, to, weights, damping, rounds):
    if xp is np:
        from scipy.sparse import coo_matrix
    else:
        from cupyx.scipy.sparse import coo_matrix
    places = xp.asarray(sources.view(np.int32)), xp.asarray(to.view(np.int32))
    links = coo_matrix((xp.asarray(weights), places), shape=(pages, pages)).tocsr()
    incoming, outgoing = links.T.tocsr(), links @ xp.ones(pages, np.float32)
    per_link = (outgoing > 0) / xp.maximum(outgoing, np.float32(1e-30))
    rank = xp.full(pages, 1 / pages, np.float32)
    for _ in range(rounds):
        arriving = incoming @ (rank * per_link)
        rank = damping * arriving + (1 - damping * arriving.sum()) / pages
    return to_host(rank)


def heat(cells, width, rate, steps):
    u = xp.array(cells).reshape(-1, width)
    inner = u[1:-1, 1:-1]
    for _ in range(steps):
        inner += rate * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1] - 4 * inner)
    return to_host(u)


generator = xp.random.default_rng(1)


def pricing(spot, strike, rate, volatility, years, paths):
    drift, spread = (rate - volatility**2 / 2) * years, volatility * math.sqrt(years)
    z = generator.standard_normal(paths, dtype=np.float32)
    payoff = math.exp(-rate * years) * xp.maximum(spot * xp.exp(drift + spread * z) - strike, 0)
    price, squares = float(payoff.mean()), float(payoff @ payoff)
    return np.array([price, math.sqrt((squares / paths - price**2) / paths)])


def search(embeddings, vector, k):
    """The embeddings are already on the device, as in the service."""
    scores = embeddings.reshape(-1, len(vector)) @ xp.asarray(vector)
    best = xp.argpartition(scores, -k)[-k:]
    best = best[xp.argsort(-scores[best])]
    return np.column_stack([to_host(best), to_host(scores[best])])
