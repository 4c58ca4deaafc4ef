import { useLayoutEffect, useRef } from "react";
import type { Picture } from "../api/commands";
import type { Look } from "./gestures";
import { sharpenedValues } from "./sharpen";
import { paint } from "./tone";
import { outresolves, pixelsToScreen, regionInView, type Size } from "./view";

let scratch = new ArrayBuffer(0);

/** An image to paint over, valid until the next call. A new one for each frame piles up until the collector runs. */
function scratchImage(width: number, height: number): ImageData {
  const bytes = 4 * width * height;
  if (scratch.byteLength < bytes) scratch = new ArrayBuffer(bytes);
  return new ImageData(new Uint8ClampedArray(scratch, 0, bytes), width, height);
}

/** A picture's pixels: its preview, or its stored pixels wherever the screen can show more. */
export function Film({ picture, view, tone, inverted, sharpened, size }: Look & { picture: Picture; size: Size }) {
  const coarse = outresolves(view, picture, size);
  const shown = (coarse && picture.detail) || picture;
  const { windows, step, width: storedWidth } = shown;
  const values = sharpened ? sharpenedValues(shown) : shown.values;
  const { left, top, width, height } = regionInView(view, shown, size);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    // Kept in memory: WebKitGTK can leave an accelerated canvas blank until it is next painted.
    const context = canvas.current?.getContext("2d", { willReadFrequently: true, alpha: false });
    const image = scratchImage(width, height);
    paint(image, { values, windows, left, top, columns: Math.ceil(storedWidth / step) }, tone, inverted);
    context?.putImageData(image, 0, 0);
  }, [values, windows, step, storedWidth, left, top, width, height, tone, inverted]);

  const transform = pixelsToScreen(view, picture, size).scale(step).translate(left, top).toString();
  return (
    <div className="film" inert>
      <canvas ref={canvas} width={width} height={height} data-step={step} style={{ transform }} />
      {coarse && !picture.detail && <p className="coarse">Loading the full resolution</p>}
    </div>
  );
}
