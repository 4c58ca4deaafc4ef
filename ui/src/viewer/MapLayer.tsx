import { contours } from "d3-contour";
import { useMemo } from "react";
import { through, type Field } from "./field";
import { useTools } from "./tools";
import { apply, clamp, type Point } from "./view";

export type Direction = "improved" | "stable" | "worsened";

/** The map is interpolated to this many points each way, which keeps its outlines round. */
const SIDE = 160;
/** The tint deepens in this many steps from the threshold to the top of the scale. */
const STEPS = 4;

/** Catmull-Rom interpolation between the centres of a row's cells. */
function stretched(cells: number[]): number[] {
  const cell = (index: number) => cells[clamp(index, 0, cells.length - 1)] ?? 0;
  return Array.from({ length: SIDE }, (_, pixel) => {
    const position = ((pixel + 0.5) / SIDE) * cells.length - 0.5;
    const index = Math.floor(position);
    const t = position - index;
    const [a, b, c, d] = [cell(index - 1), cell(index), cell(index + 1), cell(index + 2)];
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  });
}

/** For each step from the threshold up, the rings around what reaches it, in fractions of the image. */
function levelsOf(map: number[][], threshold: number, toImage?: Field): Point[][][] {
  const rows = map.map(stretched);
  const columns = Array.from({ length: SIDE }, (_, x) => stretched(rows.map((row) => row[x] ?? 0))).flat();
  // The values run down the columns, so a contour's points come as y and x.
  const place = ([y = 0, x = 0]: number[]): Point => {
    const [across, down] = toImage ? through(toImage, [x / SIDE, y / SIDE]) : [x / SIDE, y / SIDE];
    return [clamp(across, 0, 1), clamp(down, 0, 1)];
  };
  const thresholds = Array.from({ length: STEPS }, (_, step) => threshold + ((1 - threshold) * step) / STEPS);
  const trace = contours().size([SIDE, SIDE]).thresholds(thresholds);
  return trace(columns).map(({ coordinates }) => coordinates.flat().map((ring) => ring.map(place)));
}

export interface PlacedMap {
  rows: number[][];
  direction: Direction;
  /** Only a map that the verdict bears out has its direction's colour. */
  stated: boolean;
  /** Carries the map over, when it was made on the other film. */
  toImage?: Field;
}

export function MapLayer({ map, toScreen }: { map: PlacedMap; toScreen: DOMMatrix }) {
  const { mapTint, mapThreshold, mapHidden } = useTools();
  const { rows, direction, stated, toImage } = map;
  const levels = useMemo(() => levelsOf(rows, mapThreshold, toImage), [rows, mapThreshold, toImage]);
  const paths = levels.map((rings) =>
    rings.map((ring) => `M${ring.map((point) => apply(toScreen, point).join(" ")).join("L")}Z`).join(""),
  );
  return (
    <svg className="map" data-evidence={stated ? direction : "unstated"} style={{ opacity: Number(!mapHidden) }}>
      {paths.map((path, step) => (
        <path key={step} className="tint" d={path} fillOpacity={(mapTint * 0.8) / STEPS} />
      ))}
      <path className="halo" d={paths[0]} />
      <path className="outline" d={paths[0]} />
    </svg>
  );
}
