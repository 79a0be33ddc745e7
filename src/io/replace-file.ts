import { access, constants, open, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { invalid } from "../errors.ts";

/** Adds bytes to the end of a file. */
export type Append = (bytes: Uint8Array) => Promise<void>;

/** Writes a new file beside the old one, and swaps them once it is on the disk. A link keeps leading to it. */
export async function replaceFile(path: string, write: (append: Append) => Promise<void>): Promise<void> {
  const old = await stat(path).catch((error) => (error.code === "ENOENT" ? undefined : Promise.reject(error)));
  if (old?.isFile() === false) throw invalid("path", path, "that of a regular file, or of none yet");
  const target = old ? await realpath(path) : path;
  // Renaming would replace a file that is read-only, too.
  await access(old ? target : dirname(target), constants.W_OK);

  const draft = join(dirname(target), `.${basename(target).slice(0, 32).toWellFormed()}.${crypto.randomUUID()}.tmp`);
  try {
    {
      await using file = await open(draft, "wx");
      if (old) await file.chmod(old.mode);
      await write(async (bytes) => {
        for (let done = 0; done < bytes.length; ) done += (await file.write(bytes, done)).bytesWritten;
      });
      await file.datasync();
    }
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
