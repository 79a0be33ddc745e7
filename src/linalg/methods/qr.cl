// QR by reflectors, of the first `steps` columns. Any others are multiplied by Qᵀ. The workspace has one more column,
// for R's diagonal. qr.ts describes the forms of q.

// Applies the reflector in column k to some later columns.
INLINE void reflect(Workspace w, uint k, uint rows, uint end_column) {
  IN_STEP(j, k + 1, end_column) {
    const uint end_row = j < end_column ? rows : 0;
    SPACE Pack *x = COLUMN(w, j < end_column ? j : k), *v = COLUMN(w, k);
    const T projection = lanes_sum(w, products_of(v, x, k, end_row));
    SHARE_PACKS(p, k, end_row) x[p] -= v[p] * projection;
  }
  sync();
}

// Turns the reflectors into the columns of Q, from the last.
INLINE void multiply_reflectors(Workspace w, uint rows, uint steps, uint diagonal, bool is_positive) {
  EACH(step, 0, steps) {
    const uint k = steps - 1 - step;
    const T head = AT(w, k, k), sign = is_positive && AT(w, k, diagonal) < 0 ? -1 : 1;
    reflect(w, k, rows, steps);
    TEAM_PACKS(p, k, rows) COLUMN(w, k)[p] = sign * ((rows_of(p) == (T)k ? (Pack)1 : (Pack)0) - COLUMN(w, k)[p] * head);
    sync();
  }
}

kernel GROUPED void qr(IN(a), OUT(q), OUT(r), uint rows, uint columns, uint steps, uint form, uint has_r, TEAM_PARAMETERS) {
  WORKSPACE(w);
  const uint m = SIZE(rows, ROWS), n = SIZE(columns, COLUMNS), count = SIZE(steps, STEPS), q_form = SIZE(form, FORM);
  EACH_JOB(job) {
    load(w, 0, MATRIX(a, job), WHOLE, m, n);
    sync();
    const Matrix triangle = MATRIX(r, job);
    EACH(k, 0, count) {
      if (has_r) SHARE(i, 0, count) if (i != k) ELEMENT(triangle, i, k) = i < k ? AT(w, i, k) : 0;
      make_reflector(w, k, k, m, &AT(w, k, n));
      reflect(w, k, m, n);
    }
    if (has_r) SHARE(k, 0, count) ELEMENT(triangle, k, k) = AT(w, k, n);
    if (has_r) SHARE_CELLS(i, count, j, n - count) ELEMENT(triangle, i, count + j) = AT(w, i, count + j);
    multiply_reflectors(w, m, q_form >= ORTHONORMAL ? count : 0, n, q_form == POSITIVE);
    if (q_form != NONE) store(w, MATRIX(q, job), m, count);
    sync();
  }
}
