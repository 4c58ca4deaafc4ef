import { useEffect } from "react";
import { create } from "zustand";
import { through, type Field } from "./field";
import type { Side } from "./Pane";
import { apply, isOnFilm, type Point } from "./view";

/** Apart from the tools, so that a moving pointer redraws nothing but its twin. */
const usePointer = create<{ side?: Side; at?: Point }>(() => ({}));

export function pointOn(side: Side, at?: Point): void {
  usePointer.setState({ side, at });
}

const CROSS = "M-14 0h9M5 0h9M0 -14v9M0 5v9";

/** Marks on this film the anatomy that the pointer rests on in the other. */
export function TwinCursor({ side, fromOther, toScreen }: { side: Side; fromOther: Field; toScreen: DOMMatrix }) {
  const pointer = usePointer();
  useEffect(() => () => pointOn(side), [side]);
  const at = pointer.side !== side && pointer.at && isOnFilm(pointer.at) && through(fromOther, pointer.at);
  if (!at || !isOnFilm(at)) return null;
  const [x, y] = apply(toScreen, at);
  return (
    <svg className="twin" viewBox="-16 -16 32 32" style={{ translate: `${x - 16}px ${y - 16}px` }}>
      <path className="halo" d={CROSS} />
      <path d={CROSS} />
    </svg>
  );
}
