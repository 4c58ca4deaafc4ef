import { useAnswer } from "../api/queries";
import type { ImageId, Measurement } from "../api/types";

/** The model's ratio, until the image has one of the reader's own. It is stored once they move or take it. */
export function useProposedRatio(image: ImageId, wanted: boolean): Measurement | undefined {
  const stored = useAnswer("measurements", { image }).data;
  const proposed = useAnswer("anatomy", wanted ? { image } : null).data?.ratio;
  return stored?.every(({ tool }) => tool !== "cardiothoracic_ratio") ? (proposed ?? undefined) : undefined;
}
