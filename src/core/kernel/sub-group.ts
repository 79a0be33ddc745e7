import { integer, triple } from "../../check.ts";
import { CL, call, loadWord, wordCells, words } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import type { Device } from "../device/device.ts";
import { type Kernel, kernelOn } from "./kernel.ts";

/** What `kernelSubGroupInfo` gives. */
export interface KernelSubGroupInfo {
  /** At the local size that was asked about. */
  readonly maxSubGroupSize: number;
  /** At the local size that was asked about. */
  readonly subGroupCount: number;
  /** A local size that gives the count that was asked about; zeros if there is none. */
  readonly localSizeForCount: number[];
  readonly maxNumSubGroups: number;
  /** What the kernel declares, or 0. */
  readonly requiredNumSubGroups: number;
}

/** How a kernel's work-groups divide into sub-groups on one device. OpenCL 2.1. */
export function kernelSubGroupInfo(
  kernel: Kernel,
  device: Device,
  localSize: readonly number[],
  count = 1,
): Result<KernelSubGroupInfo> {
  return apiCall(arguments, 4, () => {
    const [state, target] = kernelOn(kernel, device);
    target.require(target.facts.maxNumSubGroups, "sub-groups (OpenCL 2.1)");
    const local = triple("localSize", localSize, 1).slice(0, localSize.length);
    const ask = (parameter: number, input: readonly number[], length = 1): number[] => {
      const answer = wordCells(length);
      call(
        "clGetKernelSubGroupInfo",
        state.address,
        target.address,
        parameter,
        8 * input.length,
        words(input),
        8 * length,
        answer,
        null,
      );
      return Array.from({ length }, (_, index) => loadWord(answer, index));
    };
    return {
      maxSubGroupSize: ask(CL.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local)[0] as number,
      subGroupCount: ask(CL.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local)[0] as number,
      localSizeForCount: ask(
        CL.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
        [integer("count", count, 1, 2 ** 16)],
        local.length,
      ),
      maxNumSubGroups: ask(CL.KERNEL_MAX_NUM_SUB_GROUPS, [])[0] as number,
      requiredNumSubGroups: ask(CL.KERNEL_COMPILE_NUM_SUB_GROUPS, [])[0] as number,
    };
  });
}
