import type { Edges } from "../api/types";
import type { View } from "./view";

const CLOCKWISE = ["left", "top", "right", "bottom"];

/** The patient's sides, at the edges of the pane where they lie now. */
export function SideLetters({ edges: { left, right, assumed }, view }: { edges: Edges; view: View }) {
  return (view.flipped ? [right, left] : [left, right]).map((letter, index) => (
    <span key={letter} className="side-letter" data-edge={CLOCKWISE[(2 * index + view.rotation / 90) % 4]}>
      {assumed ? `(${letter})` : letter}
    </span>
  ));
}
