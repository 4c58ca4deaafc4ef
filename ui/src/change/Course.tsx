import type { Course as Trace } from "../api/types";
import { studyDay } from "../common/format";
import { timeAxis } from "../series/timeAxis";
import type { Hung } from "../useHung";

const [WIDTH, HEIGHT, MARGIN] = [72, 24, 4];
/** Beyond this many, dots would hide the line. */
const MOST_DOTS = 14;

/** The model's score for the finding in each study, over time. The ring is the open study. */
export function Course({ course, hung: { hanging } }: { course?: Trace; hung: Hung }) {
  const { timeline } = hanging;
  const { positions } = timeAxis(timeline.map(({ study }) => study));
  const dots = timeline.flatMap(({ study }, index) => {
    const point = course?.points.find((point) => point.study === study.id);
    if (!point) return [];
    const x = MARGIN + (positions[index] ?? 0) * (WIDTH - 2 * MARGIN);
    const y = HEIGHT - MARGIN - point.presence * (HEIGHT - 2 * MARGIN);
    return { ...point, x, y, text: `${studyDay(study)}: ${point.presence.toFixed(2)}` };
  });
  const description = [
    "The model’s score by study, from 0 to 1. It is not the chance of disease.",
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
