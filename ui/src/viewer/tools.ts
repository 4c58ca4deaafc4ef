import { create } from "zustand";
import type { ImageId, Place, Tool as MeasuringTool } from "../api/types";

export type Tool = "window" | "pan" | "zoom" | "magnifier" | MeasuringTool;

interface Tools {
  /** What the left button does. */
  tool: Tool;
  linked: boolean;
  /** How strongly a map is filled in. At 0 it is only outlined. */
  mapWash: number;
  mapThreshold: number;
  mapHidden: boolean;
  /** The outlines of lungs and heart, and the ratio that is measured on them. */
  outlinesShown: boolean;
  /** What the sentence or finding that the reader rests on is about. */
  lit: Place[];
}

/** Until the reader moves it. */
export const MAP_THRESHOLD = 0.5;

/** The reader's way of looking, which outlasts a study. */
export const useTools = create<Tools>(() => ({
  tool: "window",
  linked: true,
  mapWash: 0.4,
  mapThreshold: MAP_THRESHOLD,
  mapHidden: false,
  outlinesShown: false,
  lit: [],
}));

/** The images that have been on screen since the launch, for the checks before signing. */
export const shownImages = new Set<ImageId>();

export function light(lit: Place[] = []): void {
  useTools.setState({ lit });
}

/** For an element that lights `places` on both films while the pointer rests on it. */
export function lighting(places: Place[]) {
  return { onPointerEnter: () => light(places), onPointerLeave: () => light() };
}
