import type { ReactNode } from "react";
import type { FilmMeasures } from "../api/types";
import { daysBetween, percent, span, studyDay } from "../common/format";
import { Line, Plot, type Dot } from "./Plot";
import { timeAxis } from "./timeAxis";
import type { SeriesFilm } from "./useSeries";

const ZONES = ["upper", "middle", "lower"];
const NORMAL_RATIO = 0.5;
const RATIO_STEP = 0.05;
/** An AP view magnifies the heart, so a line joins only films of one view. */
const VIEWS = [
  { projection: "PA", name: "PA" },
  { projection: "AP", name: "AP, reads high" },
  { projection: null, name: "View unknown" },
];
const AXIS_NOTES = {
  order: "Dates are missing: in order, evenly spaced",
  unknown: "The order is not known for certain",
};

interface Props {
  films: SeriesFilm[];
  selected: number;
  onSelect: (index: number) => void;
}

/** Opacity by zone, laid out as on the film, and the cardiothoracic ratio. */
export function Charts({ films, selected, onSelect }: Props) {
  const { positions, kind } = timeAxis(films.map(({ study }) => study));
  const measures = films[selected]?.measures;
  const dots = (value: (measures: FilmMeasures) => number | null | undefined, [low, high] = [0, 1]): Dot[] =>
    films.flatMap(({ measures }, index) => {
      const measured = measures && value(measures);
      if (typeof measured !== "number") return [];
      return [{ x: 100 * (positions[index] ?? 0), y: (100 * (high - measured)) / (high - low) }];
    });
  const plot = (children: ReactNode) => (
    <Plot positions={positions} selected={selected} onSelect={onSelect}>
      {children}
    </Plot>
  );

  const ratios = [NORMAL_RATIO, ...films.flatMap(({ measures }) => measures?.ratio ?? [])];
  const low = RATIO_STEP * (Math.ceil(Math.min(...ratios) / RATIO_STEP) - 2);
  const high = RATIO_STEP * (Math.floor(Math.max(...ratios) / RATIO_STEP) + 2);
  const normal = `${(100 * (high - NORMAL_RATIO)) / (high - low)}%`;
  const views = VIEWS.map((view) => ({
    ...view,
    dots: dots(({ ratio, projection }) => (projection === view.projection ? ratio : null), [low, high]),
  })).filter(({ dots }) => dots.length > 0);

  const [first, last] = [films[0]?.study, films.at(-1)?.study];
  const days = first && last && daysBetween(first, last);
  return (
    <div className="charts">
      <h3>
        Opacity by zone <small>from clear to white</small>
      </h3>
      <div className="zones">
        {ZONES.flatMap((zone, index) =>
          (["right", "left"] as const).map((side) => (
            <figure key={side + zone} aria-label={`Opacity of the ${side} ${zone} zone`}>
              <figcaption>
                {side === "right" ? "Right" : "Left"} {zone}
                <strong>{measures && percent(measures[side][index] ?? 0)}</strong>
              </figcaption>
              {plot(<Line filled dots={dots((measures) => measures[side][index])} />)}
            </figure>
          )),
        )}
      </div>
      <figure className="ratio" aria-label="Cardiothoracic ratio">
        <figcaption>
          <h3>Cardiothoracic ratio</h3>
          <strong>
            {measures?.ratio?.toFixed(2)} {measures?.ratio && measures.projection}
            {measures?.ratio_is_readers && ", measured by you"}
          </strong>
        </figcaption>
        {plot(
          <>
            <line className="normal" x2="100%" y1={normal} y2={normal} />
            <text y={normal} dy="-0.3em">
              {NORMAL_RATIO.toFixed(2)}
            </text>
            {views.map(({ name, projection, dots }) => (
              <g key={name} data-view={projection ?? "unknown"}>
                <Line dots={dots} />
              </g>
            ))}
          </>,
        )}
      </figure>
      <p className="axis">
        <span>{first && studyDay(first)}</span>
        <span>{kind === "time" ? (days ? `${span(days)}, to scale` : "To scale") : AXIS_NOTES[kind]}</span>
        <span>{last && studyDay(last)}</span>
      </p>
      <p className="views">
        {views.map(({ name, projection }) => (
          <span key={name}>
            <svg data-view={projection ?? "unknown"}>
              <circle cx="50%" cy="50%" r={3} />
            </svg>
            {name}
          </span>
        ))}
      </p>
    </div>
  );
}
