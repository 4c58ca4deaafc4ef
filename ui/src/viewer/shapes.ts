/** The geometry of annotations, in stored pixels. Their values and units come from Rust. */

import type { Annotation, Tool } from "../api/types";
import type { Point } from "./view";

/** What to ask for before each point is placed. A drag places two. */
export const STEPS: Record<Tool, string[]> = {
  length: ["Drag from one end to the other", "Place the other end"],
  angle: ["Drag along one arm to the vertex", "Place the vertex", "Click the end of the other arm"],
  ellipse: ["Drag across the region", "Place the opposite corner"],
  arrow: ["Drag from the tip to the tail", "Place the tail"],
  cardiothoracic_ratio: [
    "Drag across the heart at its widest",
    "Place the other heart border",
    "Now drag across the chest, inside the ribs",
    "Place the other side of the chest",
  ],
  tip_to_carina: ["Click the tip of the tube", "Click the carina"],
};

export function isMeasuring(tool: string): tool is Tool {
  return tool in STEPS;
}

/** Whether a name makes it a lesion that is followed. */
export function isSize(tool: string): boolean {
  return tool === "length" || tool === "ellipse";
}

function ellipseIn([left, top]: Point, [right, bottom]: Point): Point[] {
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return [
    [left, y],
    [right, y],
    [x, top],
    [x, bottom],
  ];
}

/** The points to store for those that the reader placed. */
export function pointsOf(tool: Tool, placed: Point[]): Point[] {
  const [first, second] = placed;
  return tool === "ellipse" && first && second ? ellipseIn(first, second) : placed;
}

export function withHandleAt(annotation: Annotation, handle: number, to: Point): Annotation {
  const points = annotation.points.with(handle, to);
  const [left, right, top, bottom] = points;
  if (annotation.tool !== "ellipse" || !left || !right || !top || !bottom) return { ...annotation, points };
  return { ...annotation, points: ellipseIn([left[0], top[1]], [right[0], bottom[1]]) };
}

/** A transverse diameter: a level line between the verticals through two borders. */
function diameter(from: Point | undefined, to: Point | undefined, tick: number): Point[][] {
  if (!from || !to) return [];
  const level = (from[1] + to[1]) / 2;
  const vertical = ([x, y]: Point): Point[] => [
    [x, Math.min(y, level) - tick],
    [x, Math.max(y, level) + tick],
  ];
  const across: Point[] = [
    [from[0], level],
    [to[0], level],
  ];
  return [vertical(from), across, vertical(to)];
}

function arrowhead([x, y]: Point, tail: Point, length: number): Point[] {
  const heading = Math.atan2(tail[1] - y, tail[0] - x);
  const barb = (turn: number): Point => [x + length * Math.cos(heading + turn), y + length * Math.sin(heading + turn)];
  return [barb(-0.45), [x, y], barb(0.45)];
}

function crossbar([x, y]: Point, reach: number): Point[] {
  return [
    [x - reach, y],
    [x + reach, y],
  ];
}

/** An inverted V, so that the two ends cannot be mistaken for each other. */
function carina([x, y]: Point, reach: number): Point[] {
  return [
    [x - reach, y + reach],
    [x, y],
    [x + reach, y + reach],
  ];
}

function ellipse(left: Point, right: Point, top: Point): Point[] {
  const [x, y] = [top[0], left[1]];
  return Array.from({ length: 73 }, (_, step) => {
    const angle = (step * Math.PI) / 36;
    return [x + (right[0] - x) * Math.cos(angle), y + (top[1] - y) * Math.sin(angle)];
  });
}

/** The lines that draw an annotation. `mark` is the size of ticks and arrowheads. */
export function strokesOf(tool: Tool, points: Point[], mark: number): Point[][] {
  const [a, b, c, d] = points;
  if (tool === "cardiothoracic_ratio") return [...diameter(a, b, mark), ...diameter(c, d, mark)];
  if (tool === "arrow" && a && b) return [points, arrowhead(a, b, mark)];
  if (tool === "tip_to_carina" && a && b) return [points, crossbar(a, mark), carina(b, mark)];
  if (tool === "ellipse" && a && b && c) return [ellipse(a, b, c)];
  return [points];
}
