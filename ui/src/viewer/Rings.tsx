import type { ProposedLesion } from "../api/types";
import { useTools } from "./tools";
import { apply, distance, type Point, type Size } from "./view";

interface Props {
  lesions: ProposedLesion[];
  pane: Size;
  /** Places stored pixels. */
  toScreen: DOMMatrix;
}

function circles({ lesions, toScreen }: Omit<Props, "pane">) {
  const scale = Math.hypot(toScreen.a, toScreen.b);
  return lesions.flatMap(({ name, place }) =>
    place ? { name, centre: apply(toScreen, place.centre), radius: place.radius * scale } : [],
  );
}

/** The lesion in whose ring all these stored pixels lie. Where rings overlap, the nearest. */
export function ringed(points: Point[], rings: Omit<Props, "pane">): string | undefined {
  const reach = (centre: Point) => Math.max(...points.map((point) => distance(apply(rings.toScreen, point), centre)));
  return circles(rings)
    .filter(({ centre, radius }) => reach(centre) <= radius)
    .toSorted((a, b) => reach(a.centre) - reach(b.centre))[0]?.name;
}

/** Where the lesions that are still to be measured should lie. */
export function Rings({ pane, ...rings }: Props) {
  const hidden = useTools((tools) => tools.mapHidden);
  return (
    <svg className="rings" style={{ opacity: Number(!hidden) }}>
      {circles(rings).map(({ name, centre: [x, y], radius }) => {
        // The text runs towards the middle of the pane, so that the edge does not cut it.
        const side = Math.round((2 * x) / pane.width);
        return (
          <g key={name}>
            <circle className="halo" cx={x} cy={y} r={radius} />
            <circle cx={x} cy={y} r={radius} />
            <text x={x + (side - 1) * radius} y={y - radius} dy="-0.5em" textAnchor={ANCHORS[side] ?? "middle"}>
              {name}
            </text>
          </g>
        );
      })}
    </svg>
  );
}

const ANCHORS = ["start", "middle", "end"] as const;
