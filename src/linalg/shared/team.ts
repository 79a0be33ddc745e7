/// <reference path="../../cl.d.ts" />

// Chooses the team that works on each matrix of a batch, and where its workspace is. See team.cl.

import { sizeOf } from "../../algorithms/internal.ts";
import type { Defines, Files } from "../../codegen/index.ts";
import {
  type Argument,
  type Check,
  isSerial,
  type Planner,
  type Program,
  powerOfTwoFrom,
  powerOfTwoUpTo,
  share,
  type Target,
  template,
} from "../../plan/index.ts";
import { type Real, stackRecipe } from "./stack.ts";
import teamSource from "./team.cl" with { type: "text" };
import totalSource from "./total.cl" with { type: "text" };

const WARP = 32;
/** A CPU's vector, and the most that a GPU moves at once. */
const PACK_BYTES = { serial: 64, other: 16 };
/** A workspace should stay in a CPU's second-level cache. A GPU's local memory also has the values that lanes exchange. */
const FAST_BYTES = { serial: 2 ** 19, other: 48 * 1024, exchanged: 2304 };
/** What a work-item keeps in registers. Each such size is a program of its own, which only a long batch is worth. */
const PRIVATE = { side: 8, bytes: { serial: 320, other: 640 }, jobs: 256 };
const GROUPS_PER_UNIT = 8;
/** Less work than this, in elements, is not worth waking another of a CPU's threads for. */
const LEAST_SERIAL_RUN = 2 ** 12;

/** The instructions for each element of a workspace and each of its columns, in the method that takes the most. */
const WORK_PER_STEP = 64;

const formOf = (target: Target) => (isSerial(target) ? "serial" : "other");

export function packWidth(target: Target, type: Real): number {
  return PACK_BYTES[formOf(target)] / sizeOf(type);
}

/** The registers that hold so many elements. It is a power of two, so that few programs serve every size. */
export function packedLength(target: Target, type: Real, elements: number): number {
  return Math.max(powerOfTwoFrom(elements), packWidth(target, type));
}

/** In packs. It is odd, so that a row lies in different banks of local memory, or sets of a cache. */
export function pitchFor(target: Target, type: Real, rows: number): number {
  return Math.ceil(rows / packWidth(target, type)) | 1;
}

function fastPacks(target: Target): number {
  const { localMemSize } = target.info;
  if (isSerial(target)) return Math.floor(Math.min(localMemSize, FAST_BYTES.serial) / PACK_BYTES.serial);
  return Math.floor((Math.min(localMemSize, FAST_BYTES.other) - FAST_BYTES.exchanged) / PACK_BYTES.other);
}

/** The most rows that a workspace of so many columns can have in fast memory. */
export function mostRows(target: Target, type: Real, columns: number): number {
  const pitch = Math.floor(fastPacks(target) / columns);
  return Math.max(0, (pitch - 1) | 1) * packWidth(target, type);
}

const LARGEST_BLOCK = 64;

/** The side of the blocks that a large matrix is cut into. Two of them, with padding, fit in fast memory. */
export function blockSide(target: Target, type: Real): number {
  let side = LARGEST_BLOCK;
  while (side > 2 && mostRows(target, type, 2 * side + 4) < side) side /= 2;
  return side;
}

/** Too few to fill the device, so each should end as soon as it can. */
export const isFew = ({ info }: Target, jobs: number): boolean => jobs <= 2 * info.maxComputeUnits;

export interface Team {
  readonly type: Real;
  readonly space: "private" | "local" | "global";
  /** What it would like. A device may allow fewer. */
  readonly members: number;
  readonly lanes: number;
  /** The packs in a private or a local workspace. */
  readonly capacity?: number;
  readonly defines?: Defines;
}

export function teamProgram(files: Files): (planner: Planner, team: Team) => Program {
  return template(({ type, space, members, lanes, capacity = 0, defines }: Team, target) => {
    const group = Math.min(members, target.group);
    return {
      group,
      ...stackRecipe(
        type,
        { "total.cl": totalSource, "team.cl": teamSource, ...files },
        {
          PTX: target.ptx && group >= WARP,
          IN_PRIVATE: space === "private",
          IN_LOCAL: space === "local",
          WIDTH: space === "private" ? 1 : packWidth(target, type),
          LANES: Math.min(lanes, group),
          CAPACITY: capacity,
          ...defines,
        },
      ),
    };
  });
}

export interface TeamWork {
  readonly type: Real;
  readonly jobs: number;
  /** Of the workspace, with its rows in one or two parts that each start a pack. */
  readonly rows: readonly number[];
  readonly columns: number;
  /** How many sets of lanes have something to do at a time. The default is one for each column. */
  readonly sets?: number;
  /** The arguments that SIZE turns into the constants of the same names, in capitals. */
  readonly sizes: Readonly<Record<string, number>>;
  readonly defines?: Defines;
  readonly check?: Check | undefined;
}

/** A lane should have about so many packs of a column. */
const PACKS_PER_LANE = 5;
/** In packs. It has room for 32×32 floats with their padding and a few more columns. */
const LEAST_CAPACITY = 320;
const MOST_MEMBERS = 256;

function chooseTeam(target: Target, work: TeamWork): { team: Team; pitch: number } {
  const { type, jobs, rows, columns, sets = columns, sizes, check } = work;
  const defines = { ...work.defines, CHECKED: check !== undefined };
  const height = rows.reduce((a, b) => a + b);
  const isTiny =
    Math.max(...Object.values(sizes)) <= PRIVATE.side &&
    height * columns * sizeOf(type) <= PRIVATE.bytes[formOf(target)];
  if (isTiny && jobs >= PRIVATE.jobs) {
    const constants = Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name.toUpperCase(), `${size}u`]));
    const fixed = { capacity: height * columns, defines: { ...defines, ...constants, PITCH: height } };
    return { team: { type, space: "private", members: 2 * WARP, lanes: 1, ...fixed }, pitch: height };
  }

  const packs = rows.reduce((sum, part) => sum + Math.ceil(part / packWidth(target, type)), 0);
  const fits = (pitch: number) => pitch * columns <= fastPacks(target);
  if (isSerial(target)) return { team: { type, space: "global", members: 1, lanes: 1, defines }, pitch: packs | 1 };

  // Sizes are rounded coarsely, so that few programs serve them all. Jobs too few to fill the device get the most.
  const slots = Math.min(Math.max(powerOfTwoFrom(sets), 8), 64);
  const wanted = isFew(target, jobs) ? MOST_MEMBERS / slots : powerOfTwoUpTo(packs / PACKS_PER_LANE);
  const lanes = Math.min(Math.max(wanted, WARP / slots), WARP);
  const members = Math.min(slots * lanes, MOST_MEMBERS);
  // Eight neighbours' packs fill the banks of local memory, unless two of their columns start in the same one.
  const staggered = (Math.ceil(packs / lanes) | 1) * lanes;
  const pitch = lanes < 8 && fits(staggered) ? staggered : packs | 1;
  const rounded = LEAST_CAPACITY * powerOfTwoFrom((pitch * columns) / LEAST_CAPACITY);
  const capacity = Math.min(isFew(target, jobs) ? Infinity : rounded, fastPacks(target));
  return { team: { type, space: "local", members, lanes, capacity, defines }, pitch };
}

/** Launches a kernel that has TEAM_PARAMETERS. */
export function launchTeams(
  planner: Planner,
  program: ReturnType<typeof teamProgram>,
  kernel: string,
  work: TeamWork,
  named: Readonly<Record<string, Argument>>,
): void {
  const { type, jobs, columns, sizes, check } = work;
  const { team, pitch } = chooseTeam(planner.target, work);
  const { target, launch } = program(planner, team);
  const [isGlobal, packs, width] = [team.space === "global", pitch * columns, packWidth(planner.target, type)];
  const leastRun = isSerial(planner.target) ? Math.ceil(LEAST_SERIAL_RUN / (packs * (isGlobal ? width : 1))) : 1;
  const mostTeams = isSerial(target) ? GROUPS_PER_UNIT * planner.info.maxComputeUnits : jobs;
  const { groups: teams, run } = share(jobs, leastRun, mostTeams);
  planner.temporarily(() => {
    const scratch = planner.allocate(type, isGlobal ? teams * packs * width : 1).storage;
    const groups = team.space === "private" ? Math.ceil(teams / target.group) : teams;
    const all = { jobs, run, pitch, scratch_packs: packs, scratch, ...sizes, ...named, ...check };
    launch(kernel, groups, all, jobs * packs * (team.space === "private" ? 1 : width) * columns * WORK_PER_STEP);
  });
}
