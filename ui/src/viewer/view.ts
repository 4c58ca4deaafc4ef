/** Where an image lies in its pane. The pixels, the maps and the measurements are all placed from one `View`. */

import { filmsView } from "../room";
import type { Display } from "../api/types";

export type Point = [x: number, y: number];

export interface Size {
  width: number;
  height: number;
}

export interface View {
  /** The point in the middle of the pane, in fractions of the image. */
  center: Point;
  /** At 1 the image just fits. */
  zoom: number;
  /** Degrees clockwise, applied after the flip. */
  rotation: number;
  flipped: boolean;
}

export const FITTED: View = { center: [0.5, 0.5], zoom: 1, rotation: 0, flipped: false };

const MIN_ZOOM = 0.25;
const MAX_ZOOM = 40;
/** A painted region ends on multiples of this many values, so that a small pan or zoom paints nothing anew. */
const TILE = 128;

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(Math.max(value, lowest), highest);
}

export function apply(matrix: DOMMatrix, [x, y]: Point): Point {
  return [matrix.a * x + matrix.c * y + matrix.e, matrix.b * x + matrix.d * y + matrix.f];
}

export function isOnFilm(point: Point): boolean {
  return point.every((fraction) => fraction >= 0 && fraction <= 1);
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** Screen pixels across one stored pixel. */
export function scaleOf(view: View, image: Display, pane: Size): number {
  const upright: Point = [image.width, image.height * image.pixel_aspect];
  const [width, height] = view.rotation % 180 === 0 ? upright : [upright[1], upright[0]];
  return view.zoom * Math.min(pane.width / width, pane.height / height);
}

/** How many values a picture has across and down. */
export function gridOf({ width, height, step }: Display): Size {
  return { width: Math.ceil(width / step), height: Math.ceil(height / step) };
}

/** Whether the screen could show stored pixels that a preview has averaged away. */
export function outresolves(view: View, preview: Display, pane: Size): boolean {
  const { step, pixel_aspect: aspect } = preview;
  return step > 1 && step * Math.max(aspect, 1) * scaleOf(view, preview, pane) * filmsView().devicePixelRatio > 1;
}

export function fractionsToScreen(view: View, image: Display, pane: Size): DOMMatrix {
  const scale = scaleOf(view, image, pane);
  return new DOMMatrix()
    .translate(pane.width / 2, pane.height / 2)
    .rotate(view.rotation)
    .scale((view.flipped ? -scale : scale) * image.width, scale * image.height * image.pixel_aspect)
    .translate(-view.center[0], -view.center[1]);
}

export function pixelsToScreen(view: View, image: Display, pane: Size): DOMMatrix {
  return fractionsToScreen(view, image, pane).scale(1 / image.width, 1 / image.height);
}

/** The part of a picture's values that the pane shows, with a margin. It is never empty. */
export function regionInView(view: View, image: Display, pane: Size): Size & { left: number; top: number } {
  const grid = gridOf(image);
  const toValues = pixelsToScreen(view, image, pane).scale(image.step).inverse();
  const [from, to] = [apply(toValues, [0, 0]), apply(toValues, [pane.width, pane.height])];
  const span = (axis: 0 | 1, count: number): Point => {
    // A pane of no size has no inverse.
    const [one, other] = [from[axis] || 0, to[axis] || 0];
    const first = clamp(TILE * Math.floor((Math.min(one, other) - 1) / TILE), 0, count - 1);
    return [first, clamp(TILE * Math.ceil((Math.max(one, other) + 1) / TILE), first + 1, count) - first];
  };
  const [[left, width], [top, height]] = [span(0, grid.width), span(1, grid.height)];
  return { left, top, width, height };
}

/** Moves the image so that the anatomy at screen point `from` comes to lie at `to`, `factor` times as large. */
export function moved(view: View, image: Display, pane: Size, from: Point, to: Point, factor = 1): View {
  const scaled = zoomed(view, factor);
  const grabbed = apply(fractionsToScreen(view, image, pane).inverse(), from);
  const landed = apply(fractionsToScreen(scaled, image, pane).inverse(), to);
  const along = (axis: 0 | 1) => clamp(view.center[axis] + grabbed[axis] - landed[axis], 0, 1);
  return { ...scaled, center: [along(0), along(1)] };
}

export function zoomed(view: View, factor: number): View {
  return { ...view, zoom: clamp(view.zoom * factor, MIN_ZOOM, MAX_ZOOM) };
}

/** Moves the image across the screen, by about these fractions of the pane. */
export function nudged(view: View, onScreen: Point): View {
  const toImage = new DOMMatrix().scale((view.flipped ? -1 : 1) / view.zoom, 1 / view.zoom).rotate(-view.rotation);
  const [right, down] = apply(toImage, onScreen);
  return { ...view, center: [clamp(view.center[0] - right, 0, 1), clamp(view.center[1] - down, 0, 1)] };
}

export function rotated(view: View): View {
  return { ...view, rotation: (view.rotation + 90) % 360 };
}

/** Swaps the screen's left and right, however the image is turned. */
export function mirrored(view: View): View {
  return { ...view, flipped: !view.flipped, rotation: (360 - view.rotation) % 360 };
}
