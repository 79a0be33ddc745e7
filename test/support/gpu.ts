import { open } from "../../src/compute/index.ts";

/** The device under test, without the disk cache: filling it makes PoCL compile every kernel twice. */
export function openForTests(options = {}) {
  return open({ cache: false, ...options });
}
