// A Householder reflector is I - v vᵀ, where v has the length √2, or is zero. So v alone says what it is.

// Finds the one that clears a column after its `head`, and gives what that leaves of the head. `tail` is the sum of the
// squares of the rest, once it is scaled. Then v is `leading`, followed by that scaled rest times `factor`.
INLINE T find_reflector(T head, T scale, T tail, T* leading, T* factor) {
  const T alpha = head * scale, length = copysign(sqrt(alpha * alpha + tail), alpha);
  *leading = tail == 0 ? 0 : sqrt(1 + alpha / length);
  *factor = tail == 0 ? 0 : 1 / (length * *leading);
  return tail == 0 ? head : -length / scale;
}
