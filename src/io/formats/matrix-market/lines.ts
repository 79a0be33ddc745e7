// Reads lines of numbers straight from a file's bytes, which is several times as fast as splitting strings.

import { abortSignal } from "../../../core/internal.ts";
import { show } from "../../../errors.ts";
import { badFile, type Source } from "../../source.ts";

const [NEWLINE, SPACE, PERCENT, PLUS, MINUS, POINT, ZERO, LETTER_E] = [0x0a, 0x20, 0x25, 0x2b, 0x2d, 0x2e, 0x30, 0x65];
const LOWER_CASE = 0x20;

const isDigit = (byte: number | undefined): boolean => ((byte as number) - ZERO) >>> 0 < 10;
const withDigit = (value: number, byte: number | undefined): number => value * 10 + ((byte as number) - ZERO);

/** Parsing this much holds up the event loop for a few milliseconds. No line may be longer. */
export const CHUNK_BYTES = 2 ** 20;

/** Those that a double holds exactly. With one of them, a whole number below 2^53 is scaled with the right rounding. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export class Lines {
  readonly #source: Source;
  readonly #signal: AbortSignal | undefined;
  /** Whole lines. Each ends in a newline, so a scan needs no other test for the end. */
  #bytes: Buffer = Buffer.alloc(0);
  /** The same, once a number has needed it. */
  #text: string | undefined;
  #at = 0;
  /** Where `#bytes` ends in the file. */
  #position = 0;
  #line = 1;

  constructor(source: Source, signal: AbortSignal | undefined) {
    this.#source = source;
    this.#signal = signal;
  }

  /** Takes the next chunk, and says whether there was one. */
  async refill(): Promise<boolean> {
    const { size } = this.#source;
    if (this.#position >= size) return false;
    // Reading a file in memory would not let the event loop run.
    await new Promise(setImmediate);
    abortSignal(this.#signal);
    const chunk = await this.#source.read(this.#position, Math.min(CHUNK_BYTES, size - this.#position));
    const isLast = this.#position + chunk.length === size;
    const length = isLast ? chunk.length : chunk.lastIndexOf(NEWLINE) + 1;
    if (length === 0) throw this.error(`it is longer than ${CHUNK_BYTES} bytes. Each line must end in a newline`);
    this.#bytes = isLast
      ? Buffer.concat([chunk, Buffer.of(NEWLINE)])
      : Buffer.from(chunk.buffer, chunk.byteOffset, length);
    this.#text = undefined;
    this.#at = 0;
    this.#position += length;
    return true;
  }

  /** Passes blank lines and comments, and says whether the chunk has another line. */
  hasLine(): boolean {
    for (; this.#at < this.#bytes.length; this.skipLine()) {
      const first = this.#skipSpaces();
      if (first !== NEWLINE && first !== PERCENT) return true;
    }
    return false;
  }

  /** The rest of the line, as text. */
  rest(): string {
    return this.#bytes.toString("utf8", this.#at, this.#bytes.indexOf(NEWLINE, this.#at)).trim();
  }

  skipLine(): void {
    while (this.#bytes[this.#at++] !== NEWLINE);
    this.#line++;
  }

  /** Goes to the next line. This one must have nothing left but a comment. */
  endLine(): void {
    const next = this.#skipSpaces();
    if (next === NEWLINE || next === PERCENT) this.skipLine();
    else throw this.error(`there is more than a line should have: ${show(this.rest())}. Check the file's first line`);
  }

  /** The next number, which must be a whole one from `least` to `most`. */
  whole(what: string, least: number, most: number): number {
    const value = this.number(what);
    if (value >= least && value <= most && Number.isInteger(value)) return value;
    const aside = value === 0 ? ". Rows and columns count from 1" : "";
    throw this.error(`${what} is ${value}, and not a whole number from ${least} to ${most}${aside}`);
  }

  number(what: string): number {
    const sign = this.#skipSpaces();
    const bytes = this.#bytes;
    let at = sign === MINUS || sign === PLUS ? this.#at + 1 : this.#at;
    let digits = 0;
    let count = 0;
    let power = 0;
    for (; isDigit(bytes[at]); at++, count++) digits = withDigit(digits, bytes[at]);
    if (bytes[at] === POINT) for (; isDigit(bytes[++at]); power--, count++) digits = withDigit(digits, bytes[at]);
    if (((bytes[at] as number) | LOWER_CASE) === LETTER_E) {
      const isNegative = bytes[++at] === MINUS;
      if (isNegative || bytes[at] === PLUS) at++;
      let exponent = isDigit(bytes[at]) ? 0 : NaN;
      for (; isDigit(bytes[at]); at++) exponent = withDigit(exponent, bytes[at]);
      power += isNegative ? -exponent : exponent;
    }
    if (count === 0 || Number.isNaN(power) || (bytes[at] as number) > SPACE) return this.#unusualNumber(what);
    const start = this.#at;
    this.#at = at;
    if (digits > Number.MAX_SAFE_INTEGER || Math.abs(power) >= POWERS_OF_TEN.length)
      return Number(this.#textFrom(start));
    const scale = POWERS_OF_TEN[Math.abs(power)] as number;
    const size = power < 0 ? digits / scale : digits * scale;
    return sign === MINUS ? -size : size;
  }

  error(problem: string): Error {
    return badFile(this.#source.label, `on line ${this.#line}, ${problem}`);
  }

  #textFrom(start: number): string {
    this.#text ??= this.#bytes.toString("latin1");
    return this.#text.slice(start, this.#at);
  }

  #unusualNumber(what: string): number {
    const start = this.#at;
    while ((this.#bytes[this.#at] as number) > SPACE) this.#at++;
    const text = this.#textFrom(start);
    // Fortran writes D for the exponent of a double.
    if (/^[-+]?(\d+(\.\d*)?|\.\d+)d[-+]?\d+$/i.test(text)) return Number(text.replace(/d/i, "e"));
    if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
    if (/^[-+]?nan$/i.test(text)) return NaN;
    throw this.error(
      text === "" ? `${what} is missing. Check the file's first line` : `${what} is ${show(text)}, which is no number`,
    );
  }

  /** Gives the byte that it stops at. */
  #skipSpaces(): number {
    const bytes = this.#bytes;
    let at = this.#at;
    let byte = bytes[at] as number;
    while (byte <= SPACE && byte !== NEWLINE) byte = bytes[++at] as number;
    this.#at = at;
    return byte;
  }
}
