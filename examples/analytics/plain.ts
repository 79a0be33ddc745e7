// Sample tables, and the query in plain Bun to check and to time against.
import { repeatableRandom } from "../shared/random.ts";
import type { Question, Shop } from "./query.ts";

const PRODUCTS = 100_000;
export const BRANDS = 1000;
export const SPRING: Question = { firstDay: 60, lastDay: 151, limit: 10 };

/** A year of sales, in which the first products sell far more often than the last. */
export function randomShop(rows: number): Shop {
  const random = repeatableRandom();
  const sales = { day: new Uint16Array(rows), product: new Uint32Array(rows), quantity: new Uint8Array(rows) };
  for (let row = 0; row < rows; row++) {
    sales.day[row] = 1 + 365 * random();
    sales.product[row] = PRODUCTS * random() ** 2;
    sales.quantity[row] = 1 + 9 * random();
  }
  const brand = new Uint32Array(PRODUCTS).map(() => BRANDS * random());
  const cents = new Uint32Array(PRODUCTS).map(() => 99 + 9900 * random());
  return { sales, products: { brand, cents } };
}

export function plainBestBrands({ sales, products }: Shop, { firstDay, lastDay, limit }: Question) {
  const { day, product, quantity } = sales;
  const totals = new Float64Array(BRANDS);
  for (let row = 0; row < day.length; row++) {
    if (day[row]! < firstDay || day[row]! > lastDay) continue;
    totals[products.brand[product[row]!]!]! += quantity[row]! * products.cents[product[row]!]!;
  }
  return Array.from(totals, (cents, brand) => ({ brand, cents }))
    .filter(({ cents }) => cents > 0)
    .sort((a, b) => b.cents - a.cents)
    .slice(0, limit);
}
