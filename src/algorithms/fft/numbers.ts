// The little mathematics that plans, kernels and tables share.

export type Complex = readonly [re: number, im: number];

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** From the smallest, with repeats. */
export function primeFactors(whole: number): number[] {
  const factors: number[] = [];
  let rest = whole;
  for (let prime = 2; prime * prime <= rest; prime++) {
    for (; rest % prime === 0; rest /= prime) factors.push(prime);
  }
  return rest > 1 ? [...factors, rest] : factors;
}

/** exp(-2πi power / order). Whole quarter turns come off first, since a large angle rounds by more than a small one. */
export function rootOfUnity(power: number, order: number): Complex {
  const quarters = Math.round((4 * power) / order);
  const angle = (Math.PI / 2) * ((4 * power - quarters * order) / order);
  let [re, im] = [Math.cos(angle), -Math.sin(angle)];
  for (let turned = 0; turned < quarters % 4; turned++) [re, im] = [im, -re];
  return [re, im];
}
