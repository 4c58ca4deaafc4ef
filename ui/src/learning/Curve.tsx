const [WIDTH, HEIGHT] = [380, 120];
const [LEFT, RIGHT, TOP, BOTTOM] = [36, WIDTH - 8, 8, HEIGHT - 20];
/** Beyond this many, dots would hide the line. */
const MOST_DOTS = 20;

/** Values by step, on axes from zero that grow with them. */
export function Curve({ title, points }: { title: string; points: [step: number, value: number][] }) {
  const last = points.at(-1);
  const steps = Math.max(1, last?.[0] ?? 1); // The first validation is at step 0.
  const highest = Math.max(0.01, ...points.map(([, value]) => value));
  const dots = points.map(([step, value]) => ({
    x: LEFT + (step / steps) * (RIGHT - LEFT),
    y: BOTTOM - (value / highest) * (BOTTOM - TOP),
  }));
  return (
    <figure className="curve">
      <figcaption>
        {title} <strong>{last?.[1].toFixed(2)}</strong>
      </figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={`${title}, by step`}>
        <path d={`M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}`} />
        <polyline points={dots.map(({ x, y }) => `${x},${y}`).join(" ")} />
        {dots.length <= MOST_DOTS && dots.map(({ x, y }) => <circle key={x} cx={x} cy={y} r={2.5} />)}
        {last && (
          <g>
            <text x={LEFT - 6} y={TOP + 6}>
              {highest.toFixed(2)}
            </text>
            <text x={LEFT - 6} y={BOTTOM}>
              0
            </text>
            <text x={RIGHT} y={HEIGHT - 4}>
              step {steps}
            </text>
          </g>
        )}
      </svg>
    </figure>
  );
}
