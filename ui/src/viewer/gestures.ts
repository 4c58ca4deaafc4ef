import { useRef, type MouseEvent, type PointerEvent, type WheelEvent } from "react";
import type { Display } from "../api/types";
import { dragged, type Tone } from "./tone";
import { useTools, type Tool } from "./tools";
import { clamp, moved, type Point, type Size, type View } from "./view";

export interface Look {
  view: View;
  tone: Tone;
  inverted: boolean;
  sharpened: boolean;
}

/** In screen pixels; anything shorter is a click. */
export const SHORTEST_DRAG = 5;
/** Dragging this many screen pixels zooms by a factor of e. */
const ZOOM_PIXELS = 200;
const WHEEL_PIXELS = 400;
const MIDDLE_AND_RIGHT: Record<number, Tool> = { 1: "pan", 2: "zoom" };

export function pointerAt({ clientX, clientY, currentTarget }: MouseEvent): Point {
  const { left, top } = currentTarget.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** Handlers for a pane: the left button works the chosen tool, the middle pans, the right and the wheel zoom. */
export function useGestures(image: Display, pane: Size, look: Look, onChange: (change: Partial<Look>) => void) {
  const drag = useRef<{ tool: Tool; from: Point; look: Look }>(null);
  return {
    onPointerDown(event: PointerEvent) {
      const tool = MIDDLE_AND_RIGHT[event.button] ?? useTools.getState().tool;
      drag.current = { tool, from: pointerAt(event), look };
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onPointerMove(event: PointerEvent) {
      if (!drag.current) return;
      const { tool, from, look } = drag.current;
      const to = pointerAt(event);
      const [right, down] = [to[0] - from[0], to[1] - from[1]];
      if (tool === "window") onChange({ tone: dragged(look.tone, [right, down]) });
      if (tool === "pan") onChange({ view: moved(look.view, image, pane, from, to) });
      if (tool === "zoom") onChange({ view: moved(look.view, image, pane, from, from, Math.exp(-down / ZOOM_PIXELS)) });
    },
    onLostPointerCapture() {
      drag.current = null;
    },
    onWheel(event: WheelEvent) {
      const at = pointerAt(event);
      const factor = Math.exp(clamp(-event.deltaY / WHEEL_PIXELS, -0.5, 0.5));
      onChange({ view: moved(look.view, image, pane, at, at, factor) });
    },
  };
}
