import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";

const device = unwrap(cl.selectDevice());
using context = unwrap(cl.createContext([device]));
using queue = unwrap(cl.createQueue(context, device, { profiling: true }));
using buffer = unwrap(cl.createBuffer(context, 1024));

using start = unwrap(cl.createUserEvent(context));
using filled = unwrap(cl.fillBuffer(queue, buffer, Int32Array.of(7), { waitFor: [start], event: true }));
setTimeout(() => cl.setUserEventStatus(start, 0), 10);

const values = new Int32Array(256);
unwrap(await cl.readBufferAsync(queue, buffer, values, { signal: AbortSignal.timeout(60_000) }));
const times = unwrap(cl.eventProfile(filled));
console.log(values[255], `filled in ${times.end - times.start} ns`);
