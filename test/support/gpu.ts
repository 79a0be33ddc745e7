import { open } from "../../src/compute/index.ts";

/** The device under test, without the disk cache, so that every test builds what it runs. */
export function openForTests(options = {}) {
  return open({ cache: false, ...options });
}
