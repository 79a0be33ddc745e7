// C = A B for many small matrices, which would leave most of a tile empty. A work-item makes one element.

kernel GROUPED void matmul(PRODUCT_PARAMETERS) {
  const ulong index = get_global_id(0) / (m * n);
  if (index >= batches) return;
  const Product product = PRODUCT_AT(index);
  const uint element = get_global_id(0) - index * (m * n), row = element / n, column = element % n;
  T sum = 0;
  for (uint at_k = 0; at_k < k; at_k++) {
    sum += load_one(product.a, address_of(product.a, row, at_k), 0) * load_one(product.b, address_of(product.b, column, at_k), 0);
  }
  store_one(PLACE_IN(product, row, column), sum ARGUMENTS);
}
