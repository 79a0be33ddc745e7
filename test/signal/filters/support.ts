import { NumPy } from "../../support/numpy.ts";

export const BORDERS = ["reflect", "mirror", "nearest", "wrap", 3];

/**
 * SciPy calculates in doubles here. `windows` is for where its answers are no standard: with NaN, and in its filters
 * of several axes at once, with windows that are several times as large as the array.
 */
const PRELUDE = `
import scipy
def on(target, value): return value
def mode(border): return dict(mode=border) if isinstance(border, str) else dict(mode="constant", cval=border)
def padded(x, widths, border):
    if not isinstance(border, str): return np.pad(x, widths, constant_values=border)
    for axis, (n, (before, after)) in enumerate(zip(x.shape, widths)):
        forth = list(range(n))
        period = {"reflect": forth + forth[::-1], "mirror": forth + forth[-2:0:-1], "wrap": forth}.get(border)
        at = np.arange(-before, n + after)
        x = x.take(np.take(period, at, mode="wrap") if period else at.clip(0, n - 1), axis)
    return x
def windows(x, size, border):
    views = np.lib.stride_tricks.sliding_window_view(padded(x, [(n // 2, (n - 1) // 2) for n in size], border), size)
    return views.reshape(*x.shape, -1)
def middle(w): return np.where(np.isnan(w).any(-1), np.nan, np.sort(w)[..., w.shape[-1] // 2])
def weighed(call, x, taps, mode, border, axes):
    taps = np.array(taps, float)
    taps = np.moveaxis(taps.reshape(taps.shape + (1,) * (x.ndim - taps.ndim)), range(len(axes)), axes)
    if mode == "valid":
        rest = tuple(axis for axis in range(x.ndim) if axis not in axes)
        if rest: return scipy.signal.fftconvolve(x.astype(float), taps if call is scipy.signal.convolve else np.flip(taps), mode, axes)
        return call(x.astype(float), taps, mode, "direct")
    widths = [(n - 1, n - 1) if mode == "full" else (n // 2, (n - 1) // 2) for n in taps.shape]
    return call(padded(x.astype(float), widths, border), taps, "valid", "direct")
def nearest(x, dtype): return np.rint(np.nan_to_num(x)).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
`;

/** A test that runs `body` on each of some targets. They share one Python process, since SciPy is slow to load. */
export const againstSciPy = (targets, body) => async () => {
  const np = new NumPy();
  np.run(PRELUDE);
  for (const [name, gpu] of targets) {
    np.expect = (result, python, tolerance) =>
      NumPy.prototype.expect.call(np, result, `on("${name}", ${python})`, tolerance);
    await gpu.scope(async () => body(np, gpu));
  }
  await np.check();
};

/** A border, a list or a number, as Python writes it. */
export const py = (value) => (Number.isNaN(value) ? "np.nan" : JSON.stringify(value));

/** Elements of which about one in `rarity` is NaN or infinite. */
export const spoiled = (np, rarity) => ({
  value: () => (np.below(rarity) === 0 ? np.choose([NaN, -NaN, Infinity, -Infinity]) : np.below(19) - 9),
});
