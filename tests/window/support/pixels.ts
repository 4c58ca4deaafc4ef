/** Reads what is really on the screen. */

import assert from "node:assert/strict";
import { PNG } from "pngjs";
import type { Point, Window } from "./window";

export type Colour = [red: number, green: number, blue: number];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export async function screenBox(window: Window, side: "prior" | "current"): Promise<Box> {
  return window.script(
    "return arguments[0].getBoundingClientRect().toJSON()",
    await window.find(`.pane.${side} .screen`),
  );
}

export function middleOf({ x, y, width, height }: Box, right = 0, down = 0): Point {
  return [x + width / 2 + right, y + height / 2 + down];
}

/** Where a point of a fitted image lies, given in fractions of it. `shape` is the image's width over its height. */
export function onFitted(box: Box, shape: number, [x, y]: Point): Point {
  const width = Math.min(box.width, box.height * shape);
  return middleOf(box, (x - 0.5) * width, ((y - 0.5) * width) / shape);
}

export class Screenshot {
  private constructor(private readonly png: PNG) {}

  static async of(window: Window): Promise<Screenshot> {
    return new Screenshot(PNG.sync.read(Buffer.from(await window.driver.takeScreenshot(), "base64")));
  }

  colour([x, y]: Point): Colour {
    const at = (Math.round(y) * this.png.width + Math.round(x)) * 4;
    return [...this.png.data.subarray(at, at + 3)] as Colour;
  }

  grey(point: Point): number {
    return this.colour(point)[1];
  }

  /** The centre and the number of the box's pixels that have a wanted colour. */
  patch(box: Box, wanted: (colour: Colour) => boolean): { centre: Point; area: number } {
    let [sumX, sumY, area] = [0, 0, 0];
    for (let y = Math.ceil(box.y); y < box.y + box.height - 1; y++) {
      for (let x = Math.ceil(box.x); x < box.x + box.width - 1; x++) {
        if (wanted(this.colour([x, y]))) [sumX, sumY, area] = [sumX + x + 0.5, sumY + y + 0.5, area + 1];
      }
    }
    return { centre: [sumX / area, sumY / area], area };
  }
}

/** Brighter than any corner text. */
export const isWhite = (colour: Colour) => Math.min(...colour) > 240;

/** Films are grey, so any colour on one is a map. */
export const isColoured = (colour: Colour) => Math.max(...colour) - Math.min(...colour) > 40;

/** The colour of what has worsened or become denser. */
export const isOrange = ([red, green, blue]: Colour) => red > green && green > blue && red - blue > 40;

export const isBlue = ([red, green, blue]: Colour) => blue > green && green > red && blue - red > 40;

export function assertNear(actual: number | Point, expected: number | Point, tolerance: number, what: string): void {
  const [a, b] = [[actual].flat(), [expected].flat()];
  const apart = Math.hypot(...a.map((value, index) => value - (b[index] ?? NaN)));
  assert.ok(apart <= tolerance, `${what}: ${a.join()} is not within ${tolerance} of ${b.join()}`);
}
