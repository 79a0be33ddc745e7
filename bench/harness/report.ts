/** What a run records, as it stands in the JSON, and how each entry prints. */

/** A bound on our speed over a rival's, or on our time over theirs. */
export type Target = { speedAtLeast: number } | { speedAtMost: number } | { timeAtMost: number };

export interface Timing {
  name: string;
  /** The median time of one repeat. */
  seconds: number;
  /** Work in a second, in the race's unit. */
  rate?: number;
}

export interface RivalTiming extends Timing {
  /** Our speed over this rival's: the median of the rounds' ratios. */
  speed: number;
  /** The quartiles of those ratios. */
  spread: [low: number, high: number];
  target?: Target;
  met?: boolean;
}

export interface RaceEntry {
  kind: "race";
  title: string;
  unit?: string;
  ours: Timing;
  rivals: RivalTiming[];
}

export interface FigureEntry {
  kind: "figure";
  title: string;
  value: number;
  unit: string;
  atMost?: number;
  atLeast?: number;
  met?: boolean;
}

/** A `failure` is a wrong result, an error or a crash. A `note` is anything else worth a line. */
export interface TextEntry {
  kind: "failure" | "note";
  title: string;
  text: string;
}

export type Entry = RaceEntry | FigureEntry | TextEntry;

export interface Report {
  date: string;
  bun: string;
  cpu: string;
  device: { name: string; platform: string; driver: string };
  suites: Record<string, Entry[]>;
}

export function meets(target: Target, speed: number): boolean {
  if ("speedAtMost" in target) return speed <= target.speedAtMost;
  return "speedAtLeast" in target ? speed >= target.speedAtLeast : 1 / speed <= target.timeAtMost;
}

/** Three significant digits, and all those of a whole number. */
export function digits(value: number): string {
  return Math.abs(value) >= 100 || Number.isInteger(value)
    ? Math.round(value).toLocaleString("en-US")
    : value.toPrecision(3);
}

export function duration(seconds: number): string {
  if (seconds < 1e-3) return `${digits(seconds * 1e6)} µs`;
  return seconds < 1 ? `${digits(seconds * 1e3)} ms` : `${digits(seconds)} s`;
}

const verdict = (met: boolean | undefined) => (met ? "met" : "MISSED");

function formatTiming({ name, seconds, rate }: Timing, unit: string | undefined): string {
  const throughput = rate === undefined ? "" : `${digits(rate)} ${unit}`;
  return `  ${name.padEnd(18)}${duration(seconds).padStart(10)}${throughput.padStart(22)}`;
}

function formatComparison({ speed, spread: [low, high], target, met }: RivalTiming): string {
  const [measure, ...ratios] =
    target && "timeAtMost" in target ? (["time", 1 / speed, 1 / high, 1 / low] as const) : ["speed", speed, low, high];
  const [median, from, to] = ratios.map((ratio) => ratio.toFixed(3));
  const comparison = `our ${measure} ${median}× (${from} to ${to})`;
  if (!target) return comparison;
  const bound = `${"speedAtLeast" in target ? "≥" : "≤"} ${Object.values(target)}`;
  const doubt = meets(target, low) === meets(target, high) ? "" : ", within the noise";
  return `${comparison}  target ${bound}×: ${verdict(met)}${doubt}`;
}

export function format(entry: Entry): string {
  switch (entry.kind) {
    case "race":
      return [
        entry.title,
        formatTiming(entry.ours, entry.unit),
        ...entry.rivals.map((rival) => `${formatTiming(rival, entry.unit)}   ${formatComparison(rival)}`),
      ].join("\n");
    case "figure": {
      const { title, value, unit, atMost, atLeast, met } = entry;
      const bound = atMost === undefined ? `≥ ${atLeast}` : `≤ ${atMost}`;
      return `${title}: ${digits(value)} ${unit}${met === undefined ? "" : `  target ${bound}: ${verdict(met)}`}`;
    }
    case "failure":
      return `FAILED ${entry.title}: ${entry.text}`;
    case "note":
      return `${entry.title}: ${entry.text}`;
  }
}

/** The closing lines: how many targets were met, and each miss and failure by name. */
export function summarize(entries: Entry[]): string {
  const targets = entries.flatMap<{ title: string; met?: boolean }>((entry) => {
    if (entry.kind === "race") {
      return entry.rivals.map(({ name, met }) => ({ title: `${entry.title}, against ${name}`, met }));
    }
    return entry.kind === "figure" ? [entry] : [];
  });
  const missed = targets.filter(({ met }) => met === false).map(({ title }) => `Missed: ${title}`);
  const failed = entries.filter(({ kind }) => kind === "failure").map(({ title }) => `Failed: ${title}`);
  const met = targets.filter(({ met }) => met).length;
  return [...missed, ...failed, `${met} targets met, ${missed.length} missed, ${failed.length} failures`].join("\n");
}
