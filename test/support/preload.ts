import { setDefaultTimeout } from "bun:test";

// One kernel build takes over a second on a CPU driver, and Oclgrind interprets every work-item.
setDefaultTimeout(180_000);
