// Device arrays from files and to files, in the formats of NumPy, safetensors, SciPy and Matrix Market.

export type { FileFormat } from "./formats/index.ts";
export { type LoadedArrays, type LoadFileOptions, load } from "./load.ts";
export { type SaveOptions, save } from "./save.ts";
export type { FileSource } from "./source.ts";
export type { StoredType } from "./stored.ts";
