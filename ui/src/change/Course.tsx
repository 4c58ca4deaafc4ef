import type { Course as Trace } from "../api/types";
import { percent, studyDay } from "../common/format";
import { timeAxis } from "../series/timeAxis";
import type { Hung } from "../useHung";

const [WIDTH, HEIGHT, MARGIN] = [72, 24, 4];
/** Beyond this many, dots would hide the line. */
const MOST_DOTS = 14;
/** The top of the chart is at least this share of the chest, so that the noise of a clear film stays flat. */
const LEAST_TOP = 0.1;

/** The share of the chest that the finding covers in each study, over time. The ring is the open study. */
export function Course({ course, hung: { hanging } }: { course?: Trace; hung: Hung }) {
  const { timeline } = hanging;
  const { positions } = timeAxis(timeline.map(({ study }) => study));
  const top = Math.max(LEAST_TOP, ...(course?.points ?? []).map(({ coverage }) => coverage));
  const dots = timeline.flatMap(({ study }, index) => {
    const point = course?.points.find((point) => point.study === study.id);
    if (!point) return [];
    const x = MARGIN + (positions[index] ?? 0) * (WIDTH - 2 * MARGIN);
    const y = HEIGHT - MARGIN - (point.coverage / top) * (HEIGHT - 2 * MARGIN);
    return { ...point, x, y, text: `${studyDay(study)}: ${percent(point.coverage)}` };
  });
  const description = [
    "The share of the chest that the model outlines, by study.",
    ...dots.slice(-MOST_DOTS).map(({ text }) => text),
  ];
  return (
    <svg className="course" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img">
      <title>{description.join("\n")}</title>
      <path className="floor" d={`M0 ${HEIGHT - MARGIN}H${WIDTH}`} />
      <polyline points={dots.map(({ x, y }) => `${x},${y}`).join(" ")} />
      {dots.map(({ study, x, y, verdict }) => {
        const open = study === hanging.study;
        return (
          (open || dots.length <= MOST_DOTS) && (
            <circle key={study} className={verdict ?? undefined} data-open={open} cx={x} cy={y} r={open ? 2.8 : 1.7} />
          )
        );
      })}
    </svg>
  );
}
