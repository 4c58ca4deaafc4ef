import { create } from "zustand";
import { MAP_THRESHOLD } from "../api/types";
import type { ImageId, Measurement, ProposedLesion, Subject, Tool as MeasuringTool } from "../api/types";

export type Tool = "window" | "pan" | "zoom" | "magnifier" | MeasuringTool;

interface Tools {
  /** What the left button does. */
  tool: Tool;
  linked: boolean;
  /** How strongly a map is filled in. At 0 it is only outlined. */
  mapTint: number;
  mapThreshold: number;
  mapHidden: boolean;
  /** The outlines of lungs and heart, and the ratio that is measured on them. */
  outlinesShown: boolean;
  /** What the sentence or finding that the reader rests on is about. */
  lit: Lit;
  /** The same of the finding that they have chosen, where it has no map. */
  chosen: Lit;
  /** The next distance or ellipse on this image is this lesion's. */
  sought: { image: ImageId; lesion: ProposedLesion } | null;
  /** The latest drawing that was made in order to be reported. */
  toReport: { image: ImageId; measurement: Measurement } | null;
}

/** `region` lies on the film that the models read, and `places` hold on any other of the patient. */
type Lit = Pick<Subject, "places" | "region">;
export const UNLIT: Lit = { places: [], region: [] };

/** The reader's way of looking, which outlasts a study. */
export const useTools = create<Tools>(() => ({
  tool: "window",
  linked: true,
  mapTint: 0,
  mapThreshold: MAP_THRESHOLD,
  mapHidden: false,
  outlinesShown: false,
  lit: UNLIT,
  chosen: UNLIT,
  sought: null,
  toReport: null,
}));

/** The images that have been on screen since the launch, for the checks before signing. */
export const shownImages = new Set<ImageId>();

export function light({ places, region }: Lit = UNLIT): void {
  useTools.setState({ lit: { places, region } });
}

export function together(subject: Lit, other?: Lit | null): Lit {
  return {
    places: [...subject.places, ...(other?.places ?? [])],
    region: [...subject.region, ...(other?.region ?? [])],
  };
}

/** For an element that lights its subject on both films while the pointer rests on it. */
export function lighting(subject: Lit) {
  return { onPointerEnter: () => light(subject), onPointerLeave: () => light() };
}

/** Zooms to a lesion, and readies the distance tool for it. */
export function seek(image: ImageId, lesion: ProposedLesion): void {
  useTools.setState({ sought: { image, lesion }, tool: "length" });
}

export function stopSeeking(): void {
  if (useTools.getState().sought) useTools.setState({ sought: null, tool: "window" });
}
