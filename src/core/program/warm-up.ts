import { CL, invokeOnThread, wordCells } from "../../ffi/index.ts";
import { builtProgram, type Program } from "./program.ts";
import { resolveTypesAsync } from "./type-probe.ts";

/** Does on another thread the compiling that `kernelParameters`, and `getProgramBinaries` if wanted, would block for. */
export async function warmUp(program: Program, withBinaries: boolean): Promise<void> {
  const state = builtProgram(program);
  using _held = state.native.hold();
  await resolveTypesAsync(state);
  if (!withBinaries) return;
  // PoCL generates machine code when it is first asked for the sizes.
  const sizes = wordCells(state.devices.length);
  await invokeOnThread("clGetProgramInfo", state.address, CL.PROGRAM_BINARY_SIZES, sizes.byteLength, sizes, null);
}
