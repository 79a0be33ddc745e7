#!/usr/bin/env bun
import { parseArgs } from "node:util";
import { version } from "../../package.json";
import { choices, isOpenCLError } from "../errors.ts";
import { check } from "./check.ts";
import { type Command, FLAGS, type Flags, table, UsageError } from "./command.ts";
import { debug } from "./debug/debug.ts";
import { doctor } from "./doctor.ts";
import { info } from "./info.ts";
import { types } from "./types.ts";

const COMMANDS = new Map<string, Command>(Object.entries({ info, doctor, check, types, debug }));
const EXIT = { ok: 0, failed: 1, usage: 2 };

function operands({ takesFiles, takesScript }: Command): string {
  return takesScript ? " SCRIPT [ARGS]" : takesFiles ? " FILE.cl..." : "";
}

function overview(): string {
  const rows = [...COMMANDS].map(([name, command]) => [name + operands(command), command.summary] as const);
  return `Usage: bun-opencl COMMAND [FLAGS]

${table([...rows, ["COMMAND --help", "Show a command's flags"], ["--version", "Show the version"]])}

BUN_OPENCL_PLATFORM and BUN_OPENCL_DEVICE choose the device: an index, or part of a name.
The exit code is 0 for success, 1 for a failure, and 2 for a wrong command line.`;
}

function help(name: string, command: Command): string {
  const rows = command.flags.map((long) => {
    const flag = FLAGS[long];
    return [
      `${"short" in flag ? `-${flag.short},` : "   "} --${long}${"value" in flag ? ` ${flag.value}` : ""}`,
      flag.help,
    ] as const;
  });
  return `Usage: bun-opencl ${name} [FLAGS]${operands(command)}\n\n${command.summary}.\n\n${table(rows)}`;
}

function parse(args: string[], command: Command): { values: Flags; positionals: string[] } {
  const options = Object.fromEntries([...command.flags, "help" as const].map((name) => [name, FLAGS[name]]));
  const script = command.takesScript ? args.findIndex((arg) => !arg.startsWith("-")) : -1;
  const own = script < 0 ? args : args.slice(0, script);
  try {
    const { values, positionals } = parseArgs({ args: own, options, allowPositionals: command.takesFiles });
    return { values, positionals: [...positionals, ...args.slice(own.length)] };
  } catch (thrown) {
    throw new UsageError((thrown as Error).message);
  }
}

/** Resolves once the text is out, so that a slow pipe gets all of it. */
async function print(text: string): Promise<void> {
  await new Promise((written) => process.stdout.write(`${text}\n`, written));
}

async function main([name, ...args]: string[]): Promise<number> {
  if (name === undefined) throw new UsageError("No command was given.");
  if (["--help", "-h", "--version"].includes(name)) {
    await print(name === "--version" ? version : overview());
    return EXIT.ok;
  }
  const command = COMMANDS.get(name);
  if (command === undefined) {
    throw new UsageError(`There is no command "${name}"; there are ${choices(COMMANDS.keys())}.`);
  }
  const { values: flags, positionals: files } = parse(args, command);
  if (flags.help) {
    await print(help(name, command));
    return EXIT.ok;
  }
  if (command.takesFiles && files.length === 0) {
    throw new UsageError(`${name} needs ${command.takesScript ? "a script to run" : "at least one .cl file"}.`);
  }
  try {
    const { ok, text, json } = await command.run(files, flags);
    await print(flags.json ? JSON.stringify({ ok, ...json }, null, 2) : text);
    return ok ? EXIT.ok : EXIT.failed;
  } catch (thrown) {
    if (!isOpenCLError(thrown)) throw thrown;
    const { kind, message } = thrown;
    if (flags.json) {
      await print(JSON.stringify({ ok: false, error: { kind, message } }, null, 2));
    } else {
      console.error(
        `bun-opencl: ${message}${kind.startsWith("No") ? "\n`bun-opencl doctor` looks for the cause." : ""}`,
      );
    }
    return EXIT.failed;
  }
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (thrown) {
  if (!(thrown instanceof UsageError)) throw thrown;
  console.error(`bun-opencl: ${thrown.message}\nSee \`bun-opencl --help\`.`);
  process.exitCode = EXIT.usage;
}
