/** How the open study's films are being looked at. */

import type { ImageId } from "../api/types";
import type { Look } from "./gestures";
import type { Side } from "./Pane";

/** How the two films are compared, or what clicks on them mean. */
export type Mode = "side_by_side" | "blink" | "subtraction" | "landmarks" | "outlining";

/** A pane: a study's first image, or the lateral view beside it. */
export type Slot = Side | `${Side} lateral`;

/** The reader's wishes, which hold as far as the hung films allow. */
export interface ViewerState {
  mode: Mode;
  /** The pane that the toolbar acts on. */
  slot: Slot;
  /** By image, so that one film's flip is never inherited by another. */
  looks: Record<ImageId, Look>;
  laterals: boolean;
  enlarged: boolean;
}

export const OPENED: ViewerState = {
  mode: "side_by_side",
  slot: "current",
  looks: {},
  laterals: true,
  enlarged: false,
};

export type ViewerAction =
  | { type: "mode"; mode: Mode }
  | { type: "activate"; slot: Slot }
  | { type: "look"; looks: ViewerState["looks"] }
  | { type: "laterals"; shown: boolean }
  | { type: "enlarge" | "reset" };

export function viewerReducer(state: ViewerState, action: ViewerAction): ViewerState {
  switch (action.type) {
    case "mode": {
      const { mode } = action;
      // Landmarks are set on both films. A blink and a subtraction are drawn on the current one.
      if (mode === "landmarks") return { ...state, mode, enlarged: false };
      return { ...state, mode, slot: mode === "side_by_side" ? state.slot : "current" };
    }
    case "activate":
      return action.slot === state.slot ? state : { ...state, slot: action.slot };
    case "look":
      return { ...state, looks: { ...state.looks, ...action.looks } };
    case "laterals":
      return { ...state, laterals: action.shown, mode: "side_by_side" };
    case "enlarge":
      return { ...state, enlarged: !state.enlarged };
    case "reset":
      return { ...state, looks: {} };
  }
}
