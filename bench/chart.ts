// Draws the algorithms' races from a report as an SVG bar chart.
import { digits, type RaceEntry, type Report } from "./harness/report.ts";

const WIDTH = 860;
const MARGIN = 20;
const HEADER = 68;
const BAR = { left: 270, longest: 440, height: 15, pitch: 19 };
const GAP = 16;
const COLORS = { ours: "#d9480f", rival: "#adb5bd", text: "#212529", faint: "#5c636a" };

function text(x: number, y: number, content: string, attributes = ""): string {
  return `<text x="${x}" y="${y}" ${attributes}>${Bun.escapeHTML(content)}</text>`;
}

/** The bars follow the ratios, as the manual's table does. Each race is scaled to its own fastest. */
function drawRace({ title, unit, ours, rivals }: RaceEntry, top: number): string[] {
  const bars = [
    { name: ours.name, length: 1, label: `${digits(ours.rate ?? 0)} ${unit}` },
    ...rivals.map(({ name, speed }) => ({ name, length: 1 / speed, label: `we are at ${Number(digits(speed))}×` })),
  ];
  const longest = Math.max(...bars.map(({ length }) => length));
  const [algorithm = "", size = ""] = title.split(", ");
  return [
    text(MARGIN, top + 12, algorithm, 'font-weight="600"'),
    text(MARGIN, top + 12 + BAR.pitch, size, `fill="${COLORS.faint}"`),
    ...bars.flatMap(({ name, length, label }, row) => {
      const y = top + row * BAR.pitch;
      const width = Math.round((BAR.longest * length) / longest);
      const color = row === 0 ? COLORS.ours : COLORS.rival;
      return [
        text(BAR.left - 8, y + 12, name, 'text-anchor="end"'),
        `<rect x="${BAR.left}" y="${y}" width="${width}" height="${BAR.height}" rx="2" fill="${color}"/>`,
        text(BAR.left + width + 6, y + 12, label),
      ];
    }),
  ];
}

function draw(races: RaceEntry[], deviceName: string): string {
  let top = HEADER;
  const shapes = races.flatMap((race) => {
    const drawn = drawRace(race, top);
    top += (race.rivals.length + 1) * BAR.pitch + GAP;
    return drawn;
  });
  const heading = `bun-opencl/algorithms on ${deviceName}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${top}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${COLORS.text}">`,
    `<title>${Bun.escapeHTML(heading)}</title>`,
    `<rect width="${WIDTH}" height="${top}" rx="6" fill="#fff"/>`,
    text(MARGIN, 28, heading, 'font-size="16" font-weight="600"'),
    text(MARGIN, 47, "Medians of one interleaved run. Longer is faster.", `fill="${COLORS.faint}"`),
    ...shapes,
    "</svg>\n",
  ].join("\n");
}

const [reportPath, chartPath] = process.argv.slice(2);
if (reportPath === undefined || chartPath === undefined) {
  console.error(
    "Usage: bun bench/chart.ts REPORT.json CHART.svg\n\n`bun run bench --json REPORT.json` writes the report.",
  );
  process.exit(2);
}

const report: Report = await Bun.file(reportPath).json();
const races = (report.suites?.algorithms ?? []).filter((entry) => entry.kind === "race");
if (races.length === 0) {
  console.error(`${reportPath} has no results of the algorithms suite. Run: bun run bench algorithms --json FILE`);
  process.exit(1);
}
await Bun.write(
  chartPath,
  draw(
    races.filter(({ title }) => !title.endsWith("awaited")),
    report.device.name,
  ),
);
