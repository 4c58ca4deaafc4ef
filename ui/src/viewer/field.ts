/** Follows a point of one film to the same anatomy on the other. */

import type { Alignment, Display } from "../api/types";
import { clamp, distance, type Point, type View } from "./view";

/** Rows of points on the other film, laid corner to corner over this one. All are fractions of their film. */
export type Field = Alignment["to_prior"];

/** Bilinear between the field's entries, and straight on beyond its edges. */
export function through(field: Field, [x, y]: Point): Point {
  const [lastColumn, lastRow] = [(field[0]?.length ?? 0) - 1, field.length - 1];
  const column = clamp(Math.floor(x * lastColumn), 0, lastColumn - 1);
  const row = clamp(Math.floor(y * lastRow), 0, lastRow - 1);
  const [right, down] = [x * lastColumn - column, y * lastRow - row];
  const along = (entries: Point[] = [], axis: 0 | 1) =>
    (entries[column]?.[axis] ?? 0) * (1 - right) + (entries[column + 1]?.[axis] ?? 0) * right;
  const between = (axis: 0 | 1) => along(field[row], axis) * (1 - down) + along(field[row + 1], axis) * down;
  return [between(0), between(1)];
}

/** The field of two films that are merely laid on each other: centred, and the other fitted within this one. */
export function unaligned(film: Display, other: Display): Field {
  const shape = ({ width, height, pixel_aspect: aspect }: Display) => width / (height * aspect);
  const wider = shape(film) / shape(other);
  const [across, down] = [Math.max(wider, 1) / 2, Math.max(1 / wider, 1) / 2];
  return [-down, down].map((y) => [-across, across].map((x): Point => [0.5 + x, 0.5 + y]));
}

/** How much larger the chest is on the other film. Taken over all of it, so that panning does not change the zoom. */
function growth(field: Field): number {
  const stretch = (from: Point, to: Point) => distance(through(field, from), through(field, to)) / distance(from, to);
  return Math.sqrt(stretch([0.25, 0.5], [0.75, 0.5]) * stretch([0.5, 0.25], [0.5, 0.75]));
}

/** From this zoom on, a linked pane has exactly the same anatomy in its middle. */
const FULLY_ALIGNED_ZOOM = 1.5;

/** The linked pane's view. The field comes into force as the reader zooms in, so that fitted films are seen whole. */
export function followed(view: View, other: View, toOther: Field | undefined): View {
  if (!toOther) return { ...other, center: view.center, zoom: view.zoom };
  const weight = clamp((view.zoom - 1) / (FULLY_ALIGNED_ZOOM - 1), 0, 1);
  const aligned = through(toOther, view.center);
  const along = (axis: 0 | 1) => view.center[axis] + weight * (aligned[axis] - view.center[axis]);
  return { ...other, center: [along(0), along(1)], zoom: view.zoom / growth(toOther) ** weight };
}
