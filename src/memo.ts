interface Store<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** `getOrInsertComputed`, which TypeScript 5.9 does not know. */
export function remember<Key, Value>(memo: Store<Key, Value>, key: Key, make: () => Value): Value {
  let value = memo.get(key);
  if (value === undefined) {
    value = make();
    memo.set(key, value);
  }
  return value;
}

const NO_PART = Symbol("no part");

/** A key of several parts, which are compared one by one as a Map's keys are. It is a node in a tree of all keys. */
export class Key<Value> {
  value: Value | undefined;
  readonly #memo: Memo<Value>;
  /** A loop asks for the same key again and again, so the part that came next last time is tried first. */
  #lastPart: unknown = NO_PART;
  #lastChild: Key<Value> | undefined;
  #children: Map<unknown, Key<Value>> | undefined;

  constructor(memo: Memo<Value>) {
    this.#memo = memo;
    memo.parts++;
  }

  and(part: unknown): Key<Value> {
    return part === this.#lastPart ? (this.#lastChild as Key<Value>) : this.#turnTo(part);
  }

  andEach(parts: readonly unknown[] | undefined): Key<Value> {
    let key = this.and(parts?.length);
    if (parts !== undefined) for (let index = 0; index < parts.length; index++) key = key.and(parts[index]);
    return key;
  }

  remember(make: () => Value): Value {
    this.value ??= make();
    return this.value;
  }

  #turnTo(part: unknown): Key<Value> {
    if (this.#lastChild !== undefined) this.#children ??= new Map([[this.#lastPart, this.#lastChild]]);
    let child = this.#children?.get(part);
    if (child === undefined) {
      child = new Key(this.#memo);
      this.#children?.set(part, child);
    }
    this.#lastPart = part;
    this.#lastChild = child;
    return child;
  }
}

/**
 * Values that are cheap to make again, by keys that callers can vary without end. It forgets them all when it is full.
 * Joining the parts of a key into a string would take longer than the launch of a small kernel.
 */
export class Memo<Value> {
  parts = 0;
  readonly #mostParts: number;
  #root: Key<Value> = new Key(this);

  constructor(mostParts: number = 2 ** 14) {
    this.#mostParts = mostParts;
  }

  key(): Key<Value> {
    if (this.parts > this.#mostParts) this.clear();
    return this.#root;
  }

  clear(): void {
    this.parts = 0;
    this.#root = new Key(this);
  }
}
