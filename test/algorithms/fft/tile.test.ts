import { expect, test } from "bun:test";
import { isSmooth } from "../../../src/algorithms/fft/kernels/radices.ts";
import { capacityOf, tileFor } from "../../../src/algorithms/fft/kernels/tile.ts";

const smoothUpTo = (most) => Array.from({ length: most }, (_, index) => index + 1).filter(isSmooth);
const ACCESSES = [
  { isAcross: false, isRagged: false },
  { isAcross: false, isRagged: true },
  { isAcross: true, isRagged: false },
];
const RESOURCES = [256, 64, 32].flatMap((group) =>
  [32, 48].flatMap((kibibytes) => [8, 16].map((pointBytes) => ({ group, localBytes: kibibytes * 1024, pointBytes }))),
);

test.each(RESOURCES)("every size has a tile that fits %j", (resources) => {
  const misfits = smoothUpTo(capacityOf(resources)).flatMap((size) =>
    ACCESSES.flatMap((access) => {
      const { stages, lines, items, pitch } = tileFor(size, access, resources);
      const ends = stages.map(({ radix, span, gap }) => (size / (span * radix)) * (span * radix + gap));
      const held = stages.map(({ radix }) => radix * Math.ceil(size / radix / items));
      const fits =
        stages.reduce((product, { radix }) => product * radix, 1) === size &&
        Math.max(...ends) <= pitch &&
        Math.max(...held) <= 32 &&
        lines * items > 1 &&
        lines * items <= resources.group &&
        lines * pitch * resources.pointBytes < resources.localBytes;
      return fits ? [] : [{ size, ...access }];
    }),
  );
  expect(misfits).toEqual([]);
});
