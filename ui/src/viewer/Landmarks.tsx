/** Aligning two films by landmarks that the reader clicks on both. */

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call, type Args } from "../api/commands";
import { refetched } from "../api/queries";
import type { Alignment } from "../api/types";
import { useShortcut } from "../keys/keyboard";
import { pointerAt } from "./gestures";
import type { Side } from "./Pane";
import { apply, isOnFilm, type Point } from "./view";

type Pairs = Alignment["points"];
type Clicks = { side: Side; at: Point }[];

const FEWEST_PAIRS = 2;
const SUGGESTED = [
  "the right lung’s apex",
  "the left costophrenic angle",
  "the left lung’s apex",
  "the right costophrenic angle",
];

function clicksOf(pairs: Pairs): Clicks {
  return pairs.flatMap(([prior, current]): Clicks => [
    { side: "prior", at: prior },
    { side: "current", at: current },
  ]);
}

/** The clicks start from the points that are `kept` for the pair, and are forgotten once there is no `pair`. */
export function useLandmarks(pair: Args<"align"> | null, kept: Pairs = []) {
  const key = JSON.stringify(pair);
  const [edited, setEdited] = useState<{ key: string; clicks: Clicks }>();
  if (edited && edited.key !== key) setEdited(undefined);
  const clicks = edited?.clicks ?? clicksOf(kept);
  const on = (side: Side) => clicks.filter((click) => click.side === side).map(({ at }) => at);
  const points = { prior: on("prior"), current: on("current") };
  return {
    pair,
    kept,
    points,
    place(side: Side, at: Point) {
      // A second click on the same film corrects the first.
      const waiting = clicks.length % 2 === 1 && clicks.at(-1)?.side === side;
      setEdited({ key, clicks: [...(waiting ? clicks.slice(0, -1) : clicks), { side, at }] });
    },
    takeBack: () => setEdited({ key, clicks: clicks.slice(0, -1) }),
  };
}

type Landmarks = ReturnType<typeof useLandmarks>;

export function LandmarkLayer({
  side,
  landmarks,
  toScreen,
}: {
  side: Side;
  landmarks: Landmarks;
  toScreen: DOMMatrix;
}) {
  return (
    <svg
      className="landmarks"
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.stopPropagation();
        const at = apply(toScreen.inverse(), pointerAt(event));
        if (isOnFilm(at)) landmarks.place(side, at);
      }}
    >
      {landmarks.points[side].map((point, index) => (
        <g key={index} transform={`translate(${apply(toScreen, point).join()})`}>
          <circle r={4} />
          <text x={8} y={-6}>
            {index + 1}
          </text>
        </g>
      ))}
    </svg>
  );
}

function nextStep({ prior, current }: Landmarks["points"]): string {
  if (prior.length !== current.length) {
    return `Click the same place on the ${prior.length > current.length ? "current film" : "prior"}.`;
  }
  const suggested = SUGGESTED[prior.length];
  return suggested ? `Click a landmark on either film, such as ${suggested}.` : "Click more landmarks, or align.";
}

export function LandmarkBar({ landmarks, onDone }: { landmarks: Landmarks; onDone: () => void }) {
  const { pair, kept, points, takeBack } = landmarks;
  const pairs = points.prior.flatMap((prior, index): Pairs => {
    const current = points.current[index];
    return current ? [[prior, current]] : [];
  });
  const saving = useMutation({
    mutationFn: async (points: Pairs) => {
      if (pair) await call("align_by_points", { ...pair, points });
      await refetched("alignments");
    },
    onSuccess: onDone,
  });
  useShortcut("leave", onDone);
  const refusal = JSON.stringify(saving.variables) === JSON.stringify(pairs) && saving.error?.message;
  return (
    <section className="legend" aria-label="Align by points">
      <span className={refusal ? "words caution" : "words"} role="status">
        {refusal || nextStep(points)}
      </span>
      <button disabled={points.prior.length + points.current.length === 0} onClick={takeBack}>
        Undo point
      </button>
      {kept.length > 0 && <button onClick={() => saving.mutate([])}>Discard my points</button>}
      <button onClick={onDone}>Cancel</button>
      <button
        className="primary"
        disabled={pairs.length < FEWEST_PAIRS || saving.isPending}
        onClick={() => saving.mutate(pairs)}
      >
        Align
      </button>
    </section>
  );
}
