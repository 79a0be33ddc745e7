// Finds the lower triangle l for which a = l lᵀ, on a CPU. A column is divided by its root only as it is stored.

kernel GROUPED void cholesky(IN(a), OUT(l), uint side, TEAM_PARAMETERS FAULT_PARAMETERS) {
  WORKSPACE(w);
  const uint n = SIZE(side, SIDE);
  EACH_JOB(job) {
    load(w, 0, MATRIX(a, job), LOWER, n, n);
    EACH(k, 0, n) {
      const T pivot = AT(w, k, k);
      EACH(j, k + 1, n) {
        const T factor = AT(w, j, k) / pivot;
        SHARE_PACKS(p, j, n) COLUMN(w, j)[p] -= COLUMN(w, k)[p] * factor;
      }
    }

    bool is_definite = true;
    EACH(j, 0, n) {
      is_definite &= AT(w, j, j) > 0;
      AT(w, j, j) = sqrt(AT(w, j, j));
    }
    if (!is_definite) FAULT(job);
    SHARE_CELLS(i, n, j, n) ELEMENT(MATRIX(l, job), i, j) = j > i ? 0 : j == i ? AT(w, j, j) : AT(w, i, j) / AT(w, j, j);
  }
}
