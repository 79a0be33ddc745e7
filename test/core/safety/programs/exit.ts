import { leaveWorkPending } from "./pending.ts";

leaveWorkPending();
await Bun.sleep(Number(process.argv[2]));
console.log("exiting");
process.exit(0);
