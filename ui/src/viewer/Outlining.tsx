/** Correcting where the findings lie on the current film, for the findings model to learn from. */

import { useMutation } from "@tanstack/react-query";
import { useRef, useState, type PointerEvent } from "react";
import { call } from "../api/commands";
import { refetched, useAnswer } from "../api/queries";
import type { FindingOutlines, ImageId } from "../api/types";
import { capitalised } from "../common/format";
import { leaveField, useShortcut } from "../keys/keyboard";
import { pointerAt, SHORTEST_DRAG } from "./gestures";
import { apply, clamp, distance, type Point } from "./view";

type Polygon = Point[];

/** The finding that is being outlined on `image`. Each change is saved at once. */
export function useOutlining(image: ImageId | null) {
  const query = useAnswer("lesion_outlines", image === null ? null : { image });
  const [picked, setPicked] = useState<{ image: ImageId | null; finding: string }>();
  const findings = query.data ?? [];
  const chosen = findings.find(({ finding }) => picked?.image === image && finding === picked.finding) ?? findings[0];
  const choose = (finding: string) => setPicked({ image, finding });
  const saving = useMutation({
    mutationFn: async (polygons: Polygon[] | null) => {
      if (image === null || !chosen) return;
      // Saving reorders the list, and the reader stays with their finding.
      choose(chosen.finding);
      await call("save_outlines", { image, finding: chosen.finding, polygons });
      await refetched("measurements");
    },
  });
  const problem = (saving.error ?? query.error)?.message;
  return { findings, chosen, choose, problem, save: saving.mutate, isSaving: saving.isPending };
}

type Outlining = ReturnType<typeof useOutlining>;

/** By the number of edges that a ray from the point crosses. */
function encloses(polygon: Polygon, [x, y]: Point): boolean {
  const crossed = polygon.filter(([ax, ay], index) => {
    const [bx, by] = polygon.at(index - 1) ?? [ax, ay];
    return ay > y !== by > y && x < ax + ((y - ay) / (by - ay)) * (bx - ax);
  });
  return crossed.length % 2 === 1;
}

function overlap(one: Polygon, other: Polygon): boolean {
  return one.some((point) => encloses(other, point)) || other.some((point) => encloses(one, point));
}

export function OutliningLayer({ outlining, toScreen }: { outlining: Outlining; toScreen: DOMMatrix }) {
  const { chosen, save, isSaving } = outlining;
  // The pointer moves faster than the page is drawn, so the handlers keep the stroke themselves.
  const drawing = useRef<Polygon>(undefined);
  const [shown, setShown] = useState<Polygon>();
  function setStroke(stroke?: Polygon) {
    drawing.current = stroke;
    setShown(stroke);
  }
  if (!chosen) return null;
  const { polygons, by_reader } = chosen;
  const onScreen = (polygon: Polygon) => polygon.map((point) => apply(toScreen, point).join()).join(" ");

  function pointAt(event: PointerEvent): Point {
    const [x, y] = apply(toScreen.inverse(), pointerAt(event));
    return [clamp(x, 0, 1), clamp(y, 0, 1)];
  }

  /** A stroke takes the place of the outlines that it overlaps, and a click removes the one that it is in. */
  function finish(drawn: Polygon) {
    const [first] = drawn;
    const isClick = drawn.length === 1 && first;
    const kept = polygons.filter((polygon) => !(isClick ? encloses(polygon, first) : overlap(polygon, drawn)));
    if (drawn.length >= 3) save([...kept, drawn]);
    else if (isClick && kept.length < polygons.length) save(kept);
  }

  return (
    <svg
      className="outlining"
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.stopPropagation();
        event.currentTarget.setPointerCapture(event.pointerId);
        if (!isSaving) setStroke([pointAt(event)]);
      }}
      onPointerMove={(event) => {
        const stroke = drawing.current;
        const last = stroke?.at(-1);
        if (!stroke || !last || distance(apply(toScreen, last), pointerAt(event)) < SHORTEST_DRAG) return;
        setStroke([...stroke, pointAt(event)]);
      }}
      onPointerUp={() => {
        if (drawing.current) finish(drawing.current);
        setStroke(undefined);
      }}
      onPointerCancel={() => setStroke(undefined)}
    >
      {polygons.map((polygon, index) => (
        <polygon key={index} data-by-reader={by_reader} points={onScreen(polygon)} />
      ))}
      {shown && <polyline points={onScreen(shown)} />}
    </svg>
  );
}

function label({ name, by_reader, polygons }: FindingOutlines): string {
  const state = by_reader ? (polygons.length > 0 ? "yours" : "not there") : polygons.length > 0 && "the model’s";
  return capitalised(state ? `${name} (${state})` : name);
}

function nextStep({ polygons }: FindingOutlines): string {
  return polygons.length > 0 ? "Draw to redraw or add one. Click one to remove it." : "Draw around each lesion.";
}

export function OutliningBar({ outlining, onDone }: { outlining: Outlining; onDone: () => void }) {
  const { findings, chosen, choose, problem, save, isSaving } = outlining;
  useShortcut("leave", onDone);
  const isRejected = chosen?.by_reader && chosen.polygons.length === 0;
  return (
    <section className="legend outlining-bar" aria-label="Correct the outlines">
      {chosen && (
        <select
          aria-label="Finding"
          value={chosen.finding}
          onChange={(event) => {
            choose(event.target.value);
            leaveField();
          }}
        >
          {findings.map((each) => (
            <option key={each.finding} value={each.finding}>
              {label(each)}
            </option>
          ))}
        </select>
      )}
      <span className={problem ? "words caution" : "words"} role="status">
        {problem ?? (chosen ? nextStep(chosen) : "Reading the film")}
      </span>
      {chosen?.by_reader ? (
        <button disabled={isSaving} onClick={() => save(null)}>
          Discard mine
        </button>
      ) : (
        <button disabled={isSaving || !chosen?.polygons.length} onClick={() => chosen && save(chosen.polygons)}>
          Confirm
        </button>
      )}
      <button disabled={isSaving || !chosen || isRejected} onClick={() => save([])}>
        Not there
      </button>
      <button className="primary" onClick={onDone}>
        Done
      </button>
    </section>
  );
}
