import type { UseQueryResult } from "@tanstack/react-query";
import { useLayoutEffect, useRef } from "react";
import type { Subtraction } from "../api/types";
import { HideHint } from "./HideHint";
import { useTools } from "./tools";
import { clamp } from "./view";

/** Orange and blue, which colour-blind readers can tell apart. */
const DENSER = [255, 140, 20];
const CLEARER = [40, 150, 255];
/** Differences in grey levels: the first is noise, and the second takes the full tone. */
const [FAINTEST, FULLEST] = [6, 70];
/** The film shows through this much black, so that the tones read alike on lung and on heart. */
const VEIL = 0.4;
const FULLEST_COVER = 0.85;

/** The tone of a difference over the veil, as red, green, blue and alpha. */
function toneOf(difference: number): number[] {
  const cover = FULLEST_COVER * clamp((Math.abs(difference) - FAINTEST) / (FULLEST - FAINTEST), 0, 1);
  const alpha = cover + VEIL * (1 - cover);
  return [...(difference > 0 ? DENSER : CLEARER).map((channel) => (channel * cover) / alpha), alpha * 255];
}

export function SubtractionLayer({ subtraction, toScreen }: { subtraction: Subtraction; toScreen: DOMMatrix }) {
  const { width, height, differences } = subtraction;
  const hidden = useTools((tools) => tools.mapHidden);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    differences.forEach((difference, at) => image.data.set(toneOf(difference), at * 4));
    // Kept in memory: WebKitGTK can leave an accelerated canvas blank until it is next painted.
    canvas.current?.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
  }, [width, height, differences]);
  const transform = toScreen.scale(1 / width, 1 / height).toString();
  return (
    <div className="subtraction" style={{ opacity: Number(!hidden) }}>
      <canvas ref={canvas} width={width} height={height} style={{ transform }} />
      <strong className="tag">Subtraction</strong>
    </div>
  );
}

interface LegendProps {
  query: UseQueryResult<Subtraction | null>;
  views: (string | null | undefined)[];
}

export function SubtractionLegend({ query: { data, error }, views: [before, now] }: LegendProps) {
  const ramp = [CLEARER, [60, 60, 60], DENSER].map((colour) => `rgb(${colour.join(" ")})`).join();
  const caution =
    error?.message ||
    (data?.outlined === false && "The lungs could not be outlined, so their place is assumed.") ||
    (before && now && before !== now && `${before} against ${now}: the heart and the bases differ by that alone.`);
  return (
    <section className="legend" aria-label="Subtraction">
      <strong>Subtraction</strong>
      <span className="scale">
        Clearer <span style={{ background: `linear-gradient(to right, ${ramp})` }} /> Denser
      </span>
      <span className={caution ? "words caution" : "words quiet"}>
        {caution || (data ? "A pixel difference, not a model’s map. Breath and posture show too." : "Subtracting")}
      </span>
      <HideHint />
    </section>
  );
}
