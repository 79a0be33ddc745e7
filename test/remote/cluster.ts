// Runs inside a network namespace: starts two servers, runs a client against them, and prints what the client gave.
import { readFileSync, readlinkSync } from "node:fs";
import { inChild } from "../support/child.ts";

const { prefix, outerNamespace, client, input, devices } = await Bun.stdin.json();

// pocld has no authentication, and listens on every interface whatever address it is given.
if (!outerNamespace || readlinkSync("/proc/self/ns/net") === outerNamespace) {
  throw new Error("This must run in a network namespace of its own.");
}
await Bun.$`ip link set lo up`;

const PORTS = [21000, 21010];
const driver = {
  OCL_ICD_VENDORS: `${prefix}/etc/OpenCL/vendors/pocl.icd`,
  BUN_OPENCL_PLATFORM: "",
  BUN_OPENCL_DEVICE: "",
};
const servers = PORTS.map((port) =>
  Bun.spawn([`${prefix}/bin/pocld`, "-a", "127.0.0.1", "-p", String(port)], {
    env: { ...process.env, ...driver, POCL_DEVICES: "cpu", POCL_CPU_MAX_CU_COUNT: "1" },
    stdout: "ignore",
  }),
);

/** Each server listens on three ports. Connecting to find out would count as a client. */
const listening = () => readFileSync("/proc/self/net/tcp", "utf8").split(" 00000000:0000 0A ").length - 1;

try {
  for (let tries = 0; listening() < 3 * PORTS.length; tries++) {
    if (tries > 1000) throw new Error("The servers did not start.");
    await Bun.sleep(20);
  }
  const parameters = PORTS.map((port, index) => [`POCL_REMOTE${index}_PARAMETERS`, `127.0.0.1:${port}/0`]);
  const { value } = await inChild(client, {
    env: { ...driver, POCL_DEVICES: devices, ...Object.fromEntries(parameters) },
    input: { ...input, pids: servers.map(({ pid }) => pid) },
  });
  console.log(JSON.stringify(value));
} finally {
  for (const server of servers) server.kill("SIGKILL");
}
