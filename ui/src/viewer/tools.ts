import { create } from "zustand";
import type { ImageId, Subject, Tool as MeasuringTool } from "../api/types";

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
  lit: Lit;
}

/** Until the reader moves it. */
export const MAP_THRESHOLD = 0.5;

/** `region` lies on the film that the models read, and `places` hold on any other of the patient. */
type Lit = Pick<Subject, "places" | "region">;
const UNLIT: Lit = { places: [], region: [] };

/** The reader's way of looking, which outlasts a study. */
export const useTools = create<Tools>(() => ({
  tool: "window",
  linked: true,
  mapWash: 0.4,
  mapThreshold: MAP_THRESHOLD,
  mapHidden: false,
  outlinesShown: false,
  lit: UNLIT,
}));

/** The images that have been on screen since the launch, for the checks before signing. */
export const shownImages = new Set<ImageId>();

export function light({ places, region }: Lit = UNLIT): void {
  useTools.setState({ lit: { places, region } });
}

/** For an element that lights its subject on both films while the pointer rests on it. */
export function lighting(subject: Lit, other?: Lit | null) {
  const both = {
    places: [...subject.places, ...(other?.places ?? [])],
    region: [...subject.region, ...(other?.region ?? [])],
  };
  return { onPointerEnter: () => light(both), onPointerLeave: () => light() };
}
