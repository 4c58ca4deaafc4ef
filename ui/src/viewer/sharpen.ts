/** An unsharp mask, which brings out catheters and pleural edges. It changes what is shown, and nothing that is measured. */

import type { Picture } from "../api/commands";
import { gridOf } from "./view";

/** The blur reaches this share of the picture's longer side: about the width of a catheter, at any resolution. */
const REACH = 1 / 300;
const GAIN = 1.5;
const WHITE = 65535;

const sharpened = new WeakMap<Uint16Array, Uint16Array>();

/** The running mean along each row, written as a column, so that a second pass blurs the other way. */
function blurredAndTransposed(values: Uint16Array, width: number, height: number, radius: number): Uint16Array {
  const result = new Uint16Array(values.length);
  for (let row = 0; row < height; row++) {
    const [first, last] = [row * width, (row + 1) * width - 1];
    let sum = 0;
    for (let at = first - radius; at <= first + radius; at++) sum += values[Math.min(Math.max(at, first), last)] ?? 0;
    for (let at = first; at <= last; at++) {
      result[(at - first) * height + row] = Math.round(sum / (2 * radius + 1));
      sum += (values[Math.min(at + radius + 1, last)] ?? 0) - (values[Math.max(at - radius, first)] ?? 0);
    }
  }
  return result;
}

export function sharpenedValues(picture: Picture): Uint16Array {
  const { values } = picture;
  const known = sharpened.get(values);
  if (known) return known;
  const { width, height } = gridOf(picture);
  const radius = Math.max(1, Math.round(REACH * Math.max(width, height)));
  const result = blurredAndTransposed(blurredAndTransposed(values, width, height, radius), height, width, radius);
  for (let at = 0; at < values.length; at++) {
    const value = values[at] ?? 0;
    result[at] = Math.min(Math.max(value + GAIN * (value - (result[at] ?? 0)), 0), WHITE);
  }
  sharpened.set(values, result);
  return result;
}
