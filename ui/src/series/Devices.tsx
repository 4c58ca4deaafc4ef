import { useAnswer } from "../api/queries";
import type { DeviceCourse, DeviceState, Study, StudyId } from "../api/types";
import { briefDay, capitalised } from "../common/format";
import { Problem } from "../common/Note";
import { Plot, type Axis } from "./Plot";
import { timeAxis } from "./timeAxis";
import type { SeriesFilm } from "./useSeries";

interface Props extends Omit<Axis, "positions"> {
  films: SeriesFilm[];
}

interface Mark {
  x: string;
  study: Study;
  state: DeviceState;
}

/** When each tube and line came and went. */
export function Devices({ study, ...props }: Props & { study: StudyId }) {
  const { data: courses = [], error } = useAnswer("device_courses", { study });
  if (courses.length === 0) return <Problem error={error} />;
  return (
    <section className="charts followed" aria-label="Devices">
      <h3>
        Tubes and lines <small>from the signed reports</small>
      </h3>
      {courses.map((course, index) => (
        <Device key={index} course={course} {...props} />
      ))}
    </section>
  );
}

/** "Seen 6 Jan, out by 20 Jan". A device that the reports have stopped naming is not called removed. */
function history(marks: Mark[]): string {
  const events = marks.flatMap(({ study, state }, index) => {
    const [before, day] = [marks[index - 1]?.state ?? "gone", briefDay(study)];
    if (state === "gone") return `out by ${day}`;
    if (state === "present") return before === "gone" ? `${index > 0 ? "again" : "from"} ${day}` : [];
    const isLastWord = before === "present" && marks.slice(index).every((later) => later.state === state);
    return isLastWord ? `not mentioned since ${briefDay(marks[index - 1]?.study ?? study)}` : [];
  });
  return capitalised(events.join(", "));
}

function Device({ course: { name, points }, films, selected, onSelect }: Props & { course: DeviceCourse }) {
  const { positions } = timeAxis(films.map(({ study }) => study));
  const marks = films.flatMap(({ study }, index): Mark[] => {
    const point = points.find((point) => point.study === study.id);
    return point ? [{ x: `${100 * (positions[index] ?? 0)}%`, study, state: point.state }] : [];
  });
  return (
    <figure className="device" aria-label={name}>
      <figcaption>
        {name}
        <span className="quiet">{history(marks)}</span>
      </figcaption>
      <Plot {...{ positions, selected, onSelect }}>
        {marks.map(({ x, state }, index) => {
          const next = marks[index + 1];
          const kind = state === "present" && next?.state === state ? "present" : "unsure";
          return next && state !== "gone" && <line key={index} className={kind} x1={x} x2={next.x} y1="50%" y2="50%" />;
        })}
        {marks.map(({ x, state }, index) =>
          state === "gone" ? (
            <svg key={index} x={x} y="50%">
              <path d="M-3.5 -3.5L3.5 3.5M-3.5 3.5L3.5 -3.5" />
            </svg>
          ) : (
            <circle key={index} className={state} cx={x} cy="50%" r={3.5} />
          ),
        )}
      </Plot>
    </figure>
  );
}
