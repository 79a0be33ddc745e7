import { built, device, has, info, must, RGBA } from "../kit.ts";

// The steps of a random program. Each picks its arguments, lets the world predict the Result, and updates the model.

const SOURCE = "kernel void add(global uchar* p, uchar n) { p[get_global_id(0)] += n; }";
const ALIGNMENT = info.memBaseAddrAlign / 8;
const SIDE = 4;

const INFO = {
  context: "contextInfo",
  queue: "queueInfo",
  buffer: "bufferInfo",
  image: "imageInfo",
  sampler: "samplerInfo",
  pipe: "pipeInfo",
  program: "programInfo",
  kernel: "kernelInfo",
  event: "eventInfo",
  user: "eventInfo",
  commands: "commandBufferInfo",
  subDevice: "deviceInfo",
};

const RELEASES = {
  buffer: "releaseBuffer",
  image: "releaseImage",
  sampler: "releaseSampler",
  pipe: "releasePipe",
  svm: "releaseSvm",
  kernel: "releaseKernel",
  event: "releaseEvent",
  user: "releaseEvent",
  commands: "releaseCommandBuffer",
  subDevice: "releaseDevice",
};

function isMapped(w, memory) {
  return w.pool("mapping").some((mapping) => !mapping.released && mapping.memory.bytes.buffer === memory.bytes.buffer);
}

/** Memory that commands may use, which it is not while mapped. */
function idle(w, kind, fits = () => true) {
  return w.pick(kind, (memory) => fits(memory) && !isMapped(w, memory));
}

/** A part of a memory object; now and then, one that reaches past its end. */
function span(w, { bytes }) {
  const offset = w.below(bytes.length);
  const count = 1 + w.below(bytes.length - offset) + (w.chance(3) ? bytes.length : 0);
  w.require(offset + count <= bytes.length);
  return { offset, count, part: bytes.subarray(offset, offset + count) };
}

/** A step on some idle memory object, with the queue and the object as its first arguments. */
const on = (kind, step) => (w) => {
  const memory = idle(w, kind);
  if (memory) step(w, memory, memory.queue, () => [w.arg(memory.queue), w.arg(memory)]);
};

/** A step on two idle memory objects of one queue. */
const between = (sourceKind, targetKind, step) =>
  on(sourceKind, (w, source, queue, head) => {
    const target = idle(w, targetKind, (memory) => memory.queue === queue);
    if (target) step(w, source, target, queue, () => [...head(), w.arg(target)]);
  });

/** A step that makes something in the context of some queue. */
const create = (kind, name, plan) => (w) => {
  const queue = w.pick("queue");
  if (!queue) return;
  const [args, facts] = plan(w, queue);
  return w.add(kind, w.call(name, w.arg(queue.context), ...args).value, { context: queue.context, ...facts });
};

function copyPlan(w, source, target) {
  const { offset, count, part } = span(w, source);
  const at = w.below(target.bytes.length);
  const byteSize = w.chance(90) ? Math.min(count, target.bytes.length - at) : count;
  w.valid = offset + byteSize <= source.bytes.length && at + byteSize <= target.bytes.length;
  const distance = Math.abs(part.byteOffset - target.bytes.byteOffset - at);
  w.require(source.bytes.buffer !== target.bytes.buffer || distance >= byteSize);
  return {
    options: { sourceByteOffset: w.int(offset), targetByteOffset: w.int(at), byteSize: w.int(byteSize) },
    effect: () => target.bytes.set(part.subarray(0, byteSize), at),
  };
}

function fillPlan(w, memory) {
  const [{ offset, count, part }, pattern] = [span(w, memory), w.bytes(1)];
  return { pattern, options: { offset: w.int(offset), count: w.int(count) }, effect: () => part.fill(pattern[0]) };
}

/** A launch of a kernel with the arguments that it has now, on the queue of its memory. */
function launchPlan(w, kernel, queue) {
  const { memory, amount } = kernel;
  const count = 1 + w.below(Math.min(64, memory?.bytes.length ?? 1));
  w.require(memory && !memory.released && amount !== undefined && kernel.context === queue.context);
  const effect = () => memory.bytes.set(memory.bytes.subarray(0, count).map((byte) => byte + amount));
  return { args: [w.arg(kernel), [w.int(count)], [1]], effect };
}

const copy = (kind, name) =>
  between(kind, kind, (w, source, target, queue, head) => {
    const { options, effect } = copyPlan(w, source, target);
    w.enqueue(name, queue, head(), options, effect);
  });

const fill = (kind, name) =>
  on(kind, (w, memory, queue, head) => {
    const { pattern, options, effect } = fillPlan(w, memory);
    w.enqueue(name, queue, [...head(), pattern], options, effect);
  });

const map = (kind, name) =>
  on(kind, (w, memory, queue, head) => {
    const { offset, count, part } = span(w, memory);
    const access = w.any(["read", "readWrite"]);
    const { value } = w.block(name, queue, [...head(), "uchar"], {
      offset: w.int(offset),
      count: w.int(count),
      access,
    });
    if (!value) return;
    w.same(name, value.view, part);
    if (access === "read") return w.add("mapping", value, { memory });
    value.view.set(part.fill(w.below(256)));
    w.call("unmap", value);
  });

const record = (name, plan) => (w) => {
  const commands = w.pick("commands");
  const planned = commands && plan(w, commands.queue);
  if (!planned) return;
  w.require(!commands.finalized);
  if (w.call(name, w.arg(commands), ...planned.args).ok) commands.recorded.push(planned);
};

export function openQueue(w, context = w.pick("context")) {
  if (!context) return;
  const { value } = w.call("createQueue", w.arg(context), device, { profiling: w.chance(30) });
  w.add("queue", value, { context, gates: [] });
}

export function openContext(w) {
  const context = w.add("context", must.createContext([device]));
  w.add("program", built(context.handle, SOURCE), { context });
  w.calls += 3;
  openQueue(w, context);
  openQueue(w, context);
}

/** Rows of [weight, step]. A weight of false or 0 leaves a step out. */
export const STEPS = [
  [0.03, openContext],
  [0.3, openQueue],
  [
    4,
    create("buffer", "createBufferFrom", (w, queue) => {
      const isLarge = w.chance(0.2);
      const bytes = isLarge ? new Uint8Array(7 * 2 ** 20) : w.bytes(1 + w.below(3 * ALIGNMENT));
      return [[bytes.slice(), { pinned: w.chance(20) }], { queue, bytes }];
    }),
  ],
  [
    1,
    (w) => {
      const parent = w.pick("buffer");
      if (!parent) return;
      const [at, size] = [w.any([0, ALIGNMENT, 1]), 1 + w.below(ALIGNMENT)];
      w.require(!parent.isPart && at !== 1 && at + size <= parent.bytes.length);
      const { value } = w.call("createSubBuffer", w.arg(parent), w.int(at), w.int(size));
      w.add("buffer", value, { ...parent, handle: value, isPart: true, bytes: parent.bytes.subarray(at, at + size) });
    },
  ],
  [6, fill("buffer", "fillBuffer")],
  [6, copy("buffer", "copyBuffer")],
  [3, map("buffer", "mapBuffer")],
  [
    2,
    (w) => {
      const mapping = w.pick("mapping");
      if (mapping && w.call("unmap", w.arg(mapping)).ok) w.released(mapping);
    },
  ],
  [
    8,
    on("buffer", (w, memory, queue, head) => {
      const { offset, count, part } = span(w, memory);
      const into = new Uint8Array(count);
      if (w.block("readBuffer", queue, [...head(), into], { offset: w.int(offset) }).ok) w.same("read", into, part);
    }),
  ],
  [
    4,
    on("buffer", (w, memory, queue, head) => {
      const { offset, count, part } = span(w, memory);
      const data = new Uint8Array(count).fill(w.below(256));
      if (w.block("writeBuffer", queue, [...head(), data], { offset: w.int(offset) }).ok) part.set(data);
    }),
  ],
  [
    1,
    on("buffer", (w, { bytes }, queue, head) => {
      const [into, source] = [new Uint8Array(4), { rowBytePitch: 8 }];
      if (!has.tightRectangles && bytes.length >= 10 && bytes.length < 16) return;
      w.require(bytes.length >= 10);
      const { ok } = w.block("readBufferRect", queue, [...head(), into, [w.int(2), 2]], { source });
      if (ok) w.same("readBufferRect", into, Uint8Array.of(bytes[0], bytes[1], bytes[8], bytes[9]));
    }),
  ],
  [
    6,
    on("buffer", (w, memory, queue, head) => {
      const [{ offset, count, part }, { waitFor, gates }] = [span(w, memory), w.waitList(queue)];
      const [host, expected] = [new Uint8Array(count).fill(w.below(256)), new Uint8Array(count)];
      const args = [...head(), host, { offset: w.int(offset), waitFor }];
      const [name, effect, check] = w.chance(50)
        ? ["writeBufferAsync", () => part.set(host)]
        : ["readBufferAsync", () => expected.set(part), () => w.same("readBufferAsync", host, expected)];
      if (w.promise(name, args, gates, check)) w.schedule(queue, gates, effect);
    }),
  ],
  [
    1,
    on("buffer", (w, memory, queue) =>
      w.enqueue("migrateMemory", queue, [w.arg(queue), [w.arg(memory)]], {}, () => {}),
    ),
  ],

  [
    has.images && 1,
    create("image", "createImage", (w, queue) => {
      const bytes = w.bytes(4 * SIDE * SIDE);
      return [[{ format: RGBA, width: w.int(SIDE), height: SIDE, data: bytes.slice() }], { queue, bytes }];
    }),
  ],
  [
    has.images && 2,
    on("image", (w, { bytes }, queue, head) => {
      const [into, name] = [w.bytes(bytes.length - Number(w.chance(5))), w.any(["readImage", "writeImage"])];
      w.require(into.length === bytes.length);
      if (!w.block(name, queue, [...head(), into]).ok) return;
      if (name === "readImage") w.same(name, into, bytes);
      else bytes.set(into);
    }),
  ],
  [
    has.images && 1,
    on("image", (w, { bytes }, queue, head) => {
      const [row, value] = [w.below(SIDE + 1), w.below(256)];
      w.require(row < SIDE);
      const effect = () => bytes.fill(value, 4 * SIDE * row);
      w.enqueue("fillImage", queue, [...head(), Array(4).fill(value)], { origin: [0, w.int(row)] }, effect);
    }),
  ],
  [
    has.images && 1,
    between("image", "image", (w, source, target, queue, head) => {
      w.require(source !== target);
      w.enqueue("copyImage", queue, head(), {}, () => target.bytes.set(source.bytes));
    }),
  ],
  [
    has.images && 1,
    between("image", "buffer", (w, image, buffer, queue, head) => {
      w.require(buffer.bytes.length >= image.bytes.length);
      w.enqueue("copyImageToBuffer", queue, head(), {}, () => buffer.bytes.set(image.bytes));
    }),
  ],
  [has.images && 0.5, create("sampler", "createSampler", () => [[]])],
  [has.pipes && 0.5, create("pipe", "createPipe", (w) => [[w.int(4), w.int(8)]])],
  [
    has.subDevices && 0.05,
    (w) => {
      for (const handle of w.call("createSubDevices", device, { counts: [w.int(1)] }).value ?? [])
        w.add("subDevice", handle);
    },
  ],

  [
    has.svm && 1,
    (w) => {
      const queue = w.pick("queue", (each) => !each.released && w.gatesOf(each).length === 0);
      if (!queue) return;
      const bytes = new Uint8Array(1 + w.below(200));
      const { value } = w.call("createSvm", w.arg(queue.context), w.int(bytes.length));
      if (value) w.call("fillSvm", queue.handle, value, Uint8Array.of(0));
      w.add("svm", value, { context: queue.context, queue, bytes });
    },
  ],
  [has.svm && 2, fill("svm", "fillSvm")],
  [has.svm && 2, copy("svm", "copySvm")],
  [has.svm && 2, map("svm", "mapSvm")],

  [
    1,
    (w) => {
      const program = w.pick("program");
      if (!program) return;
      const name = w.chance(95) ? "add" : "missing";
      w.require(name === "add");
      w.add("kernel", w.call("createKernel", w.arg(program), name).value, { context: program.context });
    },
  ],
  [
    6,
    (w) => {
      const kernel = w.pick("kernel");
      const memory =
        kernel &&
        w.pick(has.svm && w.chance(25) ? "svm" : "buffer", (each) => each.context === kernel.context || w.chance(2));
      if (!memory || (!has.argumentSwaps && memory.kind !== (kernel.memory ?? memory).kind)) return;
      w.require(memory.context === kernel.context);
      const name = memory.kind === "svm" ? "setArgSvm" : "setArgBuffer";
      if (w.call(name, w.arg(kernel), w.int(0), w.arg(memory)).ok) kernel.memory = memory;
    },
  ],
  [
    4,
    (w) => {
      const [kernel, amount] = [w.pick("kernel"), w.below(270)];
      if (!kernel) return;
      w.require(amount < 256);
      if (w.call("setArgInt", w.arg(kernel), w.int(1), amount).ok) kernel.amount = amount;
    },
  ],
  [
    8,
    (w) => {
      const kernel = w.pick("kernel", ({ memory }) => !memory || !isMapped(w, memory));
      const queue = kernel?.memory?.queue ?? w.pick("queue");
      if (!kernel || !queue) return;
      const { args, effect } = launchPlan(w, kernel, queue);
      if (w.chance(50)) w.enqueue("enqueueKernel", queue, [w.arg(queue), ...args], {}, effect);
      else if (w.call("enqueueKernel", w.arg(queue), ...args).ok) w.schedule(queue, w.gatesOf(queue), effect);
    },
  ],

  [
    has.commandBuffers && 0.7,
    (w) => {
      const queue = w.pick("queue");
      if (queue) w.add("commands", w.call("createCommandBuffer", w.arg(queue)).value, { queue, recorded: [] });
    },
  ],
  [
    has.commandBuffers && 2,
    record("recordFill", (w, queue) => {
      const memory = w.pick("buffer", (each) => each.queue === queue);
      if (!memory) return undefined;
      const { pattern, options, effect } = fillPlan(w, memory);
      return { args: [w.arg(memory), pattern, options], effect, uses: [memory] };
    }),
  ],
  [
    has.commandBuffers && 1,
    record("recordCopy", (w, queue) => {
      const uses = [0, 1].map(() => w.pick("buffer", (each) => each.queue === queue));
      if (!uses[0] || !uses[1]) return undefined;
      const { options, effect } = copyPlan(w, ...uses);
      return { args: [...uses.map((memory) => w.arg(memory)), options], effect, uses };
    }),
  ],
  [
    has.commandBuffers && 1,
    record("recordKernel", (w, queue) => {
      const kernel = w.pick("kernel", ({ memory }) => memory?.queue === queue);
      return kernel && { ...launchPlan(w, kernel, queue), uses: [kernel.memory] };
    }),
  ],
  [
    has.commandBuffers && 1,
    (w) => {
      const commands = w.pick(
        "commands",
        ({ recorded }) => !recorded.some(({ uses }) => uses.some((memory) => isMapped(w, memory))),
      );
      if (!commands) return;
      const replay = () => commands.recorded.map(({ effect }) => effect());
      const { queue } = commands;
      if (has.cancelledReplays) {
        commands.finalized =
          w.enqueue("enqueueCommandBuffer", queue, [w.arg(commands)], {}, replay).ok || commands.finalized;
      } else if (w.gatesOf(queue).length === 0 && w.call("enqueueCommandBuffer", w.arg(commands)).ok) {
        commands.finalized = true;
        replay();
      }
    },
  ],

  [1, create("user", "createUserEvent", () => [[], { gates: [{ state: "closed" }] }])],
  [
    4,
    (w) => {
      const event = w.pick("user", ({ gates }) => gates[0].state === "closed" || w.chance(10));
      if (!event) return;
      const status = w.chance(70) ? 0 : -1;
      w.require(event.gates[0].state === "closed");
      if (w.call("setUserEventStatus", w.arg(event), status).ok) w.settle(event.gates[0], status ? "failed" : "open");
    },
  ],
  [
    4,
    (w) => {
      const [queue, name] = [
        w.pick("queue"),
        w.any(["enqueueMarker", "enqueueBarrier", "flush", "finish", "finishAsync"]),
      ];
      if (!queue) return;
      if (name === "finish") w.require(w.gatesOf(queue).length === 0);
      if (name.startsWith("enqueue")) w.enqueue(name, queue, [w.arg(queue)], {}, () => {});
      else if (name === "finishAsync") w.promise(name, [w.arg(queue)], w.gatesOf(queue));
      else w.call(name, w.arg(queue));
    },
  ],
  [
    3,
    (w) => {
      const event = w.pick(w.any(["event", "event", "user"]));
      if (!event) return;
      if (w.chance(50)) return w.promise("waitAsync", [[w.arg(event)]], event.gates);
      w.require(event.gates.every(({ state }) => state === "open"));
      w.call("wait", [w.arg(event)]);
    },
  ],

  [
    3,
    (w) => {
      const entry = w.pick(w.any(Object.keys(INFO)));
      if (entry) w.call(INFO[entry.kind], w.arg(entry));
    },
  ],
  [
    4,
    (w) => {
      const entry = w.any(w.pool(w.any(Object.keys(RELEASES))));
      if (entry && w.call(RELEASES[entry.kind], entry.handle).ok) w.released(entry);
    },
  ],
  [
    0.05,
    (w) => {
      const entry = w.pick(w.any(["queue", "queue", "program", "context"]));
      if (entry) w.release(entry);
    },
  ],
  [0.2, () => Bun.gc(true)],
];
