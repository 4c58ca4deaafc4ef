import type { Study } from "../api/types";

interface TimeAxis {
  /** From 0 for the first study to 1 for the last. */
  positions: number[];
  /** By real time, by a data set's order where a date is missing, or in no known order. */
  kind: "time" | "order" | "unknown";
}

/** `studies` are oldest first. */
export function timeAxis(studies: Study[]): TimeAxis {
  const moments = studies.map(({ date, time }) => Date.parse(`${date}T${time?.slice(0, 5) ?? "00:00"}Z`));
  const [first, last] = [Math.min(...moments), Math.max(...moments)];
  // One missing date makes both NaN.
  if (last > first) return { kind: "time", positions: moments.map((moment) => (moment - first) / (last - first)) };
  return {
    kind: studies.every(({ sequence }) => sequence !== null) ? "order" : "unknown",
    positions: studies.map((_, index) => index / Math.max(studies.length - 1, 1)),
  };
}
