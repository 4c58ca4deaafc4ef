import type { ImageId, Measurement } from "../api/types";
import { useSignatures } from "../signatures";

/** Tells the drawings that belong to a signed report, or to one whose signature is waiting. */
export function useIsFixed(image: ImageId): (measurement: Measurement) => boolean {
  const signing = useSignatures(({ waiting }) => waiting.some(({ images }) => images.includes(image)));
  return ({ signed }) => signed || signing;
}
