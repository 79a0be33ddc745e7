// How much work a slice may do, and the handshake that tests a transport.
//
// Portable OpenCL C has no clock, so a slice is bounded by counts, which the host derives from timed launches.
// Half of a slice is for handling messages, and half for waiting for them.

import { type Mailbox, ROW } from "./mailbox.ts";
import type { Budget, Slices } from "./slices.ts";
import { runToEnd, type Task } from "./task.ts";

/** A kernel that has had no message for this share of a slice leaves. */
const IDLE_SHARE = 0.1;
/** The most that a budget grows from one slice to the next. */
const GROWTH = 16;
const CALIBRATION = { launches: 7, firstPolls: 64, milliseconds: 0.3 };
/** The longest that the handshake's kernel waits, which it does only where the transport does not work. */
const HANDSHAKE_MS = 250;

/** The budget of a ring's first slice. With no polls it is event-driven. */
export function firstBudget(milliseconds: number, pollsPerMs = 0): Budget {
  const polls = pollsPerMs * milliseconds;
  return { tiles: 1, polls: polls / 2, idlePolls: polls * IDLE_SHARE, milliseconds };
}

/** The budget after a slice that handled `tiles` in `elapsed` milliseconds. */
export function nextBudget(budget: Budget, tiles: number, elapsed: number): Budget {
  if (tiles === 0) return budget;
  const fitting = Math.max(1, Math.floor((tiles * budget.milliseconds) / 2 / elapsed));
  // The time includes the waiting, so the budget shrinks only after a slice that ran too long.
  const grown = Math.max(budget.tiles, Math.min(fitting, tiles * GROWTH));
  return { ...budget, tiles: elapsed > budget.milliseconds ? fitting : grown };
}

/** Runs a slice that has no messages, and gives its milliseconds. */
export function* idleSlice(slices: Slices, mailbox: Mailbox, polls: number, meanwhile?: Task): Task<number> {
  while (!mailbox.link.settled()) yield;
  slices.launch({ tiles: 1, polls, idlePolls: polls, milliseconds: HANDSHAKE_MS });
  if (meanwhile) yield* meanwhile;
  while (!slices.hasEnded()) yield;
  return slices.finish();
}

/** Polls in a millisecond. The best run counts: a slow one was interrupted, or paid for a first use. */
export async function calibrate(slices: Slices, mailbox: Mailbox): Promise<number> {
  let rate = 0;
  let polls = CALIBRATION.firstPolls;
  for (let launch = 0; launch < CALIBRATION.launches; launch++) {
    const elapsed = await runToEnd(idleSlice(slices, mailbox, polls));
    if (elapsed > 0) rate = Math.max(rate, polls / elapsed);
    polls = Math.min(polls * GROWTH, Math.max(polls, rate * CALIBRATION.milliseconds));
  }
  return rate;
}

function* freshRows(mailbox: Mailbox): Task {
  mailbox.requestRows();
  while (!mailbox.link.settled()) yield;
}

function* stopOnceBegun(slices: Slices, mailbox: Mailbox): Task {
  do {
    yield;
    yield* freshRows(mailbox);
  } while (!slices.hasBegun() && !slices.hasEnded());
  slices.stop();
  while (!mailbox.link.settled()) yield;
}

/**
 * Whether host and kernel hear each other while it runs. The host signals a stop once it has seen every group begin.
 * If a word goes astray in either direction, or the groups do not all run at once, one of them uses up its polls.
 */
export async function handshake(slices: Slices, mailbox: Mailbox, pollsPerMs: number): Promise<boolean> {
  await runToEnd(idleSlice(slices, mailbox, pollsPerMs * HANDSHAKE_MS, stopOnceBegun(slices, mailbox)));
  await runToEnd(freshRows(mailbox));
  return mailbox.least(ROW.pollsLeft) > 0;
}
