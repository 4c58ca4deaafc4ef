import type { Picture } from "../api/commands";
import type { Display, WindowPreset } from "../api/types";
import { clamp, type Point } from "./view";

/** A window relative to the image's default one, so that it carries over to a film of another bit depth. */
export interface Tone {
  /** The centre's offset, in default widths. */
  shift: number;
  /** The width, in default widths. */
  spread: number;
  /** Which of the file's lookup tables gives the values; 0 for the default. */
  curve: number;
}

export interface Preset extends Tone {
  name: string;
}

export const DEFAULT_TONE: Tone = { shift: 0, spread: 1, curve: 0 };

const CHEST_PRESETS: Preset[] = [
  { name: "Lungs", shift: -0.15, spread: 0.7, curve: 0 },
  { name: "Mediastinum", shift: 0.22, spread: 0.56, curve: 0 },
  { name: "High contrast", shift: 0, spread: 0.6, curve: 0 },
];

const OPAQUE = 255 << 24;

/** Dragging this many screen pixels moves the centre by one width, or changes the width by a factor of e. */
const DRAG_PIXELS = 400;

type Windowed = Pick<Display, "windows">;

export function defaultWindow({ windows }: Windowed): WindowPreset {
  return windows[0] ?? { name: "", center: 32768, width: 65536, curve: 0 };
}

export function windowOf({ shift, spread }: Tone, image: Windowed): { center: number; width: number } {
  const { center, width } = defaultWindow(image);
  return { center: center + shift * width, width: Math.max(spread * width, 2) };
}

/** A picture's values, and where in their rows of `columns` an image begins. */
interface Source extends Windowed, Pick<Picture, "values"> {
  columns: number;
  left: number;
  top: number;
}

/** Fills `image` with a picture's greys, by the LINEAR function of DICOM PS3.3 C.11.2.1.2.1. */
export function paint(image: ImageData, source: Source, tone: Tone, inverted: boolean) {
  const { center, width } = windowOf(tone, source);
  const slope = (inverted ? -255 : 255) / (width - 1);
  const offset = 128 - slope * (center - 0.5);
  const { values, columns, left, top } = source;
  const pixels = new Int32Array(image.data.buffer);
  const { width: across, height: down } = image;
  for (let row = 0; row < down; row++) {
    const [from, to] = [(top + row) * columns + left, row * across];
    for (let column = 0; column < across; column++) {
      const level = (values[from + column] ?? 0) * slope + offset;
      const grey = level < 0 ? 0 : level > 255 ? 255 : level | 0;
      pixels[to + column] = OPAQUE | (grey << 16) | (grey << 8) | grey;
    }
  }
}

/** The file's own windows, then ours. */
export function presetsOf(image: Display): Preset[] {
  const base = defaultWindow(image);
  const own = image.windows.map(({ name, center, width, curve }) => ({
    name,
    curve,
    shift: (center - base.center) / base.width,
    spread: width / base.width,
  }));
  return [...own, ...CHEST_PRESETS];
}

/** Right widens the window and down darkens the image. */
export function dragged({ shift, spread, curve }: Tone, [right, down]: Point): Tone {
  return {
    shift: shift + (down / DRAG_PIXELS) * spread,
    spread: clamp(spread * Math.exp(right / DRAG_PIXELS), 0.005, 50),
    curve,
  };
}
