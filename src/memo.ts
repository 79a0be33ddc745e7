interface Memo<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** `getOrInsertComputed`, which TypeScript 5.9 does not know. */
export function remember<Key, Value>(memo: Memo<Key, Value>, key: Key, make: () => Value): Value {
  let value = memo.get(key);
  if (value === undefined) {
    value = make();
    memo.set(key, value);
  }
  return value;
}

const MOST_REMEMBERED = 1024;

/** `remember`, for keys that callers can vary without end and values that are cheap to make again. */
export function rememberSome<Key, Value>(memo: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (memo.size > MOST_REMEMBERED) memo.clear();
  return remember(memo, key, make);
}
