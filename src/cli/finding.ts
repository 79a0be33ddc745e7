/** One thing that the doctor looked at. */
export interface Finding {
  /** An `error` is why OpenCL does not work. A `warning` is a fault that the selected device gets by without. */
  readonly status: "ok" | "warning" | "error";
  readonly subject: string;
  readonly message: string;
  readonly fix?: string;
}

export function fine(subject: string, message: string): Finding {
  return { status: "ok", subject, message };
}

export function fault(subject: string, message: string, fix?: string): Finding {
  return { status: "warning", subject, message, ...(fix !== undefined && { fix }) };
}
