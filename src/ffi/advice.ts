interface Advice {
  readonly loader: string;
  readonly driver: string;
}

const LINUX: Advice = {
  loader:
    "Install the ICD loader: `apt install ocl-icd-libopencl1`, `dnf install ocl-icd` or `pacman -S ocl-icd`. " +
    "If it is in an unusual place, set BUN_OPENCL_LIBRARY to its path.",
  driver:
    "Install your GPU's OpenCL driver (NVIDIA's own, AMD's rocm-opencl, Intel's intel-opencl-icd), or PoCL to run " +
    "on the CPU: `apt install pocl-opencl-icd`, `dnf install pocl` or `pacman -S pocl`.",
};

const OTHERS: Record<string, Advice> = {
  darwin: {
    loader:
      "OpenCL.framework is part of macOS. Without it, `brew install pocl` and set BUN_OPENCL_LIBRARY to its loader.",
    driver: "A virtual machine may have none: `brew install pocl` and set BUN_OPENCL_LIBRARY to its loader.",
  },
  win32: {
    loader: "Install your GPU's driver, which brings OpenCL.dll, or set BUN_OPENCL_LIBRARY to that file's path.",
    driver: "Install the driver from your GPU's maker, or the Intel CPU Runtime for OpenCL to run on the CPU.",
  },
};

/** What to install on this operating system when the loader, or a driver, is missing. */
export function installAdvice(system: string): Advice {
  return OTHERS[system] ?? LINUX;
}
