import { filter, map, reduceByKey, take, topK } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";

/** Two tables, stored by column. A sale's `product` is a row of `products`. */
export interface Shop {
  sales: { day: Uint16Array; product: Uint32Array; quantity: Uint8Array };
  products: { brand: Uint32Array; cents: Uint32Array };
}

export interface Question {
  firstDay: number;
  lastDay: number;
  limit: number;
}

/**
 * SELECT brand, SUM(quantity * cents) AS cents FROM sales JOIN products ON product = products.rowid
 * WHERE day BETWEEN firstDay AND lastDay GROUP BY brand ORDER BY cents DESC, brand LIMIT limit
 */
export function bestBrands(gpu: ComputeDevice, { sales, products }: Shop, { firstDay, lastDay, limit }: Question) {
  return gpu.scope(async () => {
    const chosen = await filter(
      { product: gpu.array(sales.product), quantity: gpu.array(sales.quantity) },
      ({ day, firstDay, lastDay }) => day >= firstDay && day <= lastDay,
      { with: { day: gpu.array(sales.day), firstDay, lastDay } },
    );
    const joined = map(
      chosen,
      ({ product, quantity, brand, cents }) => ({ brand: brand[product]!, cents: quantity * cents[product]! }),
      { lookup: { brand: gpu.array(products.brand), cents: gpu.array(products.cents) } },
    );
    // Integers are added in 64 bits, so the totals are exact.
    const totals = await reduceByKey(joined.brand, joined.cents);
    const best = topK(totals.values, Math.min(limit, totals.values.length));

    const [brands, cents] = await Promise.all([take(totals.keys, best.indices).read(), best.values.read()]);
    return Array.from(brands, (brand, rank) => ({ brand, cents: Number(cents[rank]) }));
  });
}
