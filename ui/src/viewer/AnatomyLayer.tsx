import { useId } from "react";
import { useAnswer } from "../api/queries";
import type { BodyPart, ImageId, Place } from "../api/types";
import { useTools } from "./tools";
import type { Point } from "./view";

const PARTS: BodyPart[] = ["right_lung", "left_lung", "heart"];

function pointsOf(outline: Point[]): string {
  return outline.map((point) => point.join(",")).join(" ");
}

interface Props {
  image: ImageId;
  /** It is the film that the draft is of. */
  drafted: boolean;
  toScreen: DOMMatrix;
}

/** The drafted film lights the lesion itself. Any other lights the same zones of its own lungs, and so needs no aligning. */
export function AnatomyLayer({ image, drafted, toScreen }: Props) {
  const { outlinesShown, lit: restedOn, chosen, mapHidden } = useTools();
  const lit = restedOn.places.length > 0 || mapHidden ? restedOn : chosen;
  const anatomy = useAnswer("anatomy", outlinesShown || lit.places.length > 0 ? { image } : null).data;
  if (!anatomy) return null;
  return (
    <svg className="anatomy">
      <g transform={toScreen.toString()}>
        {outlinesShown && PARTS.map((part) => <polygon key={part} className={part} points={pointsOf(anatomy[part])} />)}
        {drafted
          ? lit.region.map((outline, index) => <Lit key={index} outline={outline} />)
          : lit.places.map((place) => <Band key={place.part} place={place} outline={anatomy[place.part]} />)}
      </g>
    </svg>
  );
}

function Lit({ outline, clipPath }: { outline: Point[]; clipPath?: string }) {
  return ["halo", "lit"].map((className) => (
    <polygon key={className} {...{ className, clipPath }} points={pointsOf(outline)} />
  ));
}

function Band({ place: { from, to }, outline }: { place: Place; outline: Point[] }) {
  const id = useId();
  if (outline.length === 0) return null;
  const heights = outline.map(([, y]) => y);
  const [top, height] = [Math.min(...heights), Math.max(...heights) - Math.min(...heights)];
  return (
    <>
      <clipPath id={id}>
        <rect x={0} width={1} y={top + from * height} height={(to - from) * height} />
      </clipPath>
      <Lit outline={outline} clipPath={`url(#${id})`} />
    </>
  );
}
