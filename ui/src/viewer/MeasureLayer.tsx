import { useState, type PointerEvent } from "react";
import { call } from "../api/commands";
import { refetched, useAnswer } from "../api/queries";
import type { Annotation, ImageId, Tool } from "../api/types";
import { useShortcut } from "../keys/keyboard";
import { attempt } from "../room";
import { pointerAt, SHORTEST_DRAG } from "./gestures";
import { ringed, Rings } from "./Rings";
import { isMeasuring, isSize, pointsOf, STEPS, strokesOf, withHandleAt } from "./shapes";
import { stopSeeking, useTools } from "./tools";
import { useIsFixed } from "./useIsFixed";
import { useProposedRatio } from "./useProposedRatio";
import { apply, clamp, distance, type Point, type Size } from "./view";

/** In screen pixels. */
const MARK = 11;

interface Props {
  image: ImageId;
  /** It shows where the patient's lesions should lie. */
  proposes: boolean;
  /** The image's size in stored pixels. */
  bounds: Size;
  pane: Size;
  toScreen: DOMMatrix;
}

/** The image's measurements, and the drawing of new ones while a measuring tool is chosen. */
export function MeasureLayer({ image, proposes, bounds, pane, toScreen }: Props) {
  const { tool, outlinesShown, sought } = useTools();
  const wanted = sought?.image === image ? sought.lesion : undefined;
  const followed = useAnswer("proposed_lesions", proposes ? { image } : null).data ?? [];
  const lesions = wanted ? [wanted] : followed;
  const proposed = useProposedRatio(image, outlinesShown);
  const stored = useAnswer("measurements", { image }).data ?? [];
  const isFixed = useIsFixed(image);
  const [drawing, setDrawing] = useState<{ tool: Tool; placed: Point[] }>();
  const [handle, setHandle] = useState<number>();
  /** The annotation under the reader's hand, until it is stored. */
  const [live, setLive] = useState<Annotation>();
  const placed = drawing?.tool === tool ? drawing.placed : [];
  const complete = live && live.points.length >= STEPS[live.tool].length;
  const liveReading = useAnswer("measure", complete ? { image, annotation: live } : null, { keepLast: true }).data;

  function pixelAt(event: PointerEvent<SVGSVGElement>): Point {
    const [x, y] = apply(toScreen.inverse(), pointerAt(event));
    return [clamp(x, 0, bounds.width), clamp(y, 0, bounds.height)];
  }

  /** A tube's distance and a lesion's size are drawn for the sake of their sentences. */
  function store(annotation: Annotation, reported = false) {
    setDrawing(undefined);
    setHandle(undefined);
    const saving = call("save_measurement", { image, annotation }).then(async (measurement) => {
      // The report follows the drawings, so it must know this one first.
      await refetched("measurements");
      if (reported) useTools.setState({ toReport: { image, measurement } });
    });
    attempt(saving.finally(() => setLive((shown) => (shown?.uid === annotation.uid ? undefined : shown))));
  }

  function sketch(tool: Tool, points: Point[]): Annotation {
    const uid = placed.length > 0 && live ? live.uid : crypto.randomUUID();
    const annotation = { uid, tool, points: pointsOf(tool, points), label: "" };
    setLive(annotation);
    return annotation;
  }

  function place(tool: Tool, event: PointerEvent<SVGSVGElement>) {
    const last = placed.at(-1);
    if (last && distance(apply(toScreen, last), apply(toScreen, pixelAt(event))) < SHORTEST_DRAG) return;
    const points = [...placed, pixelAt(event)];
    const annotation = sketch(tool, points);
    if (points.length < STEPS[tool].length) setDrawing({ tool, placed: points });
    else finish(annotation);
  }

  function finish(annotation: Annotation) {
    const { tool } = annotation;
    const name = isSize(tool) ? (wanted?.name ?? ringed(annotation.points, { lesions, toScreen })) : undefined;
    store({ ...annotation, label: name ?? "" }, name !== undefined || tool === "tip_to_carina");
    // A further click would write a further sentence.
    if (wanted || tool === "tip_to_carina") useTools.setState({ sought: null, tool: "window" });
  }

  function abandon() {
    setDrawing(undefined);
    setLive(undefined);
  }
  useShortcut("leave", placed.length > 0 ? abandon : wanted && stopSeeking);
  if (drawing && drawing.tool !== tool) abandon();

  const shown = [...stored, ...(proposed ? [proposed] : [])].filter(({ uid }) => uid !== live?.uid);
  const mark = MARK / Math.hypot(toScreen.a, toScreen.b);
  const grab = (annotation: Annotation) => (index: number) => {
    setLive(annotation);
    setHandle(index);
  };

  return (
    <>
      <Rings {...{ lesions, pane, toScreen }} />
      <svg
        className="measurements"
        data-drawing={isMeasuring(tool)}
        onPointerDown={(event) => {
          const onHandle = placed.length === 0 && (event.target as Element).matches("circle");
          if (event.button !== 0 || !(onHandle || isMeasuring(tool))) return;
          event.stopPropagation();
          event.currentTarget.setPointerCapture(event.pointerId);
          if (!onHandle && isMeasuring(tool)) place(tool, event);
        }}
        onPointerMove={(event) => {
          if (live && handle !== undefined) setLive(withHandleAt(live, handle, pixelAt(event)));
          else if (isMeasuring(tool) && placed.length > 0) sketch(tool, [...placed, pixelAt(event)]);
        }}
        onPointerUp={(event) => {
          if (event.button !== 0) return;
          if (live && handle !== undefined) store(withHandleAt(live, handle, pixelAt(event)));
          else if (isMeasuring(tool) && placed.length > 0) place(tool, event);
        }}
      >
        {shown.map((measurement) => {
          const { uid, tool, points, label, reading } = measurement;
          const annotation = { uid, tool, points, label };
          const onGrab = placed.length === 0 ? grab(annotation) : undefined;
          return (
            <Shape key={uid} {...{ annotation, reading, toScreen, mark, pane, onGrab }} fixed={isFixed(measurement)} />
          );
        })}
        {live && (
          <Shape
            annotation={live}
            reading={complete && liveReading?.uid === live.uid ? liveReading.reading : ""}
            {...{ toScreen, mark, pane }}
          />
        )}
      </svg>
      {isMeasuring(tool) && (
        <p className="step">{wanted && placed.length === 0 ? "Drag across the lesion" : STEPS[tool][placed.length]}</p>
      )}
    </>
  );
}

interface ShapeProps extends Pick<Props, "toScreen" | "pane"> {
  annotation: Annotation;
  reading: string;
  mark: number;
  onGrab?: (handle: number) => void;
  /** It has no handles. */
  fixed?: boolean;
}

function Shape({ annotation: { tool, points, label }, reading, toScreen, mark, pane, onGrab, fixed }: ShapeProps) {
  const path = strokesOf(tool, points, mark)
    .map((stroke) => `M${stroke.map((point) => apply(toScreen, point).join(" ")).join("L")}`)
    .join("");
  const handles = points.map((point) => apply(toScreen, point));
  const [x, y] = handles.at(tool === "angle" ? 1 : -1) ?? [0, 0];
  // The text runs towards the middle of the pane, so that the edge does not cut it.
  const leftwards = x > pane.width / 2;
  return (
    <g>
      <path className="halo" d={path} />
      <path d={path} />
      {!fixed &&
        handles.map(([cx, cy], index) => (
          <circle key={index} cx={cx} cy={cy} r={4} onPointerDown={({ button }) => button === 0 && onGrab?.(index)} />
        ))}
      <text x={x} y={y + MARK} dy="1.1em" textAnchor={leftwards ? "end" : "start"}>
        {tool === "arrow" ? label : reading}
      </text>
    </g>
  );
}
