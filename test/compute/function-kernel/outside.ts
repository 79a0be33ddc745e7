export const ROUNDS = 3;
export const half = (value: number): number => value * (1 / 2);
export const title = "no number";
