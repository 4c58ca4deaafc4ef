import { useAnswer } from "../api/queries";
import type { LesionCourse, StudyId } from "../api/types";
import { Problem } from "../common/Note";
import { Line, Plot, type Axis } from "./Plot";
import { timeAxis } from "./timeAxis";
import type { SeriesFilm } from "./useSeries";

/** A chart runs from nothing to this many times the largest size, which leaves room for the figure above it. */
const HEADROOM = 1.5;
/** Nearer than this many per cent of the chart, two figures would run into each other. */
const FIGURE_WIDTH = 6;

interface Props extends Omit<Axis, "positions"> {
  films: SeriesFilm[];
}

/** The size of each lesion that the reader has named. */
export function Lesions({ study, ...props }: Props & { study: StudyId }) {
  const { data: courses = [], error } = useAnswer("lesion_courses", { study });
  if (courses.length === 0) return <Problem error={error} />;
  return (
    <section className="charts followed" aria-label="Lesions">
      <h3>
        Lesions <small>long axis in mm, as measured</small>
      </h3>
      {courses.map((course) => (
        <Lesion key={course.name} course={course} {...props} />
      ))}
    </section>
  );
}

function Lesion({ course: { name, points }, films, selected, onSelect }: Props & { course: LesionCourse }) {
  const { positions } = timeAxis(films.map(({ study }) => study));
  const top = HEADROOM * Math.max(1, ...points.map(({ millimetres }) => millimetres ?? 0));
  const dots = films.flatMap((film, index) => {
    const { millimetres = null, scale = null } = points.find(({ study }) => study === film.study.id) ?? {};
    if (millimetres === null) return [];
    return { x: 100 * (positions[index] ?? 0), y: 100 * (1 - millimetres / top), millimetres, line: scale ?? index };
  });
  const lines = [...new Set(dots.map(({ line }) => line))];
  const figured = dots.filter(({ x }, index) => (dots[index + 1]?.x ?? Infinity) - x >= FIGURE_WIDTH);
  return (
    <figure className="lesion" aria-label={name}>
      <figcaption>
        {name}
        <strong>{points.find(({ study }) => study === films[selected]?.study.id)?.reading}</strong>
      </figcaption>
      {dots.length > 0 && (
        <Plot {...{ positions, selected, onSelect }}>
          {lines.map((line) => (
            <g key={line} data-view={line}>
              <Line dots={dots.filter((dot) => dot.line === line)} />
            </g>
          ))}
          {figured.map(({ x, y, millimetres }) => (
            <text
              key={x}
              x={`${x}%`}
              y={`${y}%`}
              dx={x > 50 ? -4 : 4}
              dy="-0.5em"
              textAnchor={x > 50 ? "end" : "start"}
            >
              {Math.round(millimetres)}
            </text>
          ))}
        </Plot>
      )}
      {lines.length > 1 && <small>Only joined sizes can be compared. The others are magnified differently.</small>}
      {dots.length < points.length && <small>Films without a pixel spacing are not charted.</small>}
    </figure>
  );
}
