import type { ImageId } from "../api/types";

/** The images that have been on screen since the launch, for the checks before signing. */
const shown = new Set<ImageId>();

export function noteShown(image: ImageId): void {
  shown.add(image);
}

export function wasShown(image: ImageId): boolean {
  return shown.has(image);
}
