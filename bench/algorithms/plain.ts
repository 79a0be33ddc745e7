/** Each algorithm as a good plain loop: typed arrays, an output made ahead, and no callbacks. */

export function add(x: Float32Array, y: Float32Array, out: Float32Array): Float32Array {
  for (let i = 0; i < x.length; i++) out[i] = (x[i] as number) + (y[i] as number);
  return out;
}

export function sum(x: Float32Array): number {
  let total = 0;
  for (let i = 0; i < x.length; i++) total += x[i] as number;
  return total;
}

export function scan(x: Uint32Array, out: Uint32Array): Uint32Array {
  let total = 0;
  for (let i = 0; i < x.length; i++) {
    total = (total + (x[i] as number)) | 0;
    out[i] = total;
  }
  return out;
}

/** Without a branch, which on random data would be mispredicted half the time. */
export function overHalf(x: Float32Array, out: Float32Array): Float32Array {
  let kept = 0;
  for (let i = 0; i < x.length; i++) {
    const value = x[i] as number;
    out[kept] = value;
    kept += +(value > 0.5);
  }
  return out.subarray(0, kept);
}

export function sort(x: Uint32Array, out: Uint32Array): Uint32Array {
  out.set(x);
  return out.sort();
}

export function random(out: Float32Array): Float32Array {
  for (let i = 0; i < out.length; i++) out[i] = Math.random();
  return out;
}

/** The inner loop runs along rows. */
export function matmul(a: Float32Array, b: Float32Array, side: number, out: Float32Array): Float32Array {
  out.fill(0);
  for (let row = 0; row < side * side; row += side) {
    for (let k = 0; k < side; k++) {
      const factor = a[row + k] as number;
      for (let column = 0; column < side; column++) {
        out[row + column] = (out[row + column] as number) + factor * (b[k * side + column] as number);
      }
    }
  }
  return out;
}
