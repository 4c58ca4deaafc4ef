/** Draws the prior on the current image's pixel grid. */

import type { Picture } from "../api/commands";
import { through, type Field } from "./field";
import { defaultWindow } from "./tone";
import { clamp, gridOf } from "./view";

const WHITE = 65535;

/** For each of the prior's values, the one that looks the same on the current image once `exposure` is applied. */
function valueTable(prior: Picture, current: Picture, exposure = [0, 1]): Uint16Array {
  const [from, to] = [defaultWindow(prior), defaultWindow(current)];
  const last = exposure.length - 1;
  const table = new Uint16Array(WHITE + 1);
  for (let value = 0; value <= WHITE; value++) {
    const brightness = (value - from.center) / from.width + 0.5;
    const shown = clamp(brightness, 0, 1);
    const below = Math.min(Math.floor(shown * last), last - 1);
    const [low = 0, high = 1] = [exposure[below], exposure[below + 1]];
    // What the default window clips is kept, for the reader who widens it.
    const matched = low + (high - low) * (shown * last - below) + brightness - shown;
    table[value] = clamp(to.center + (matched - 0.5) * to.width, 0, WHITE);
  }
  return table;
}

function resampled(prior: Picture, current: Picture, toPrior: Field, table: Uint16Array): Picture {
  const { width, height } = gridOf(prior);
  const { width: columns, height: rows } = gridOf(current);
  const { values } = prior;
  const result = new Uint16Array(current.values.length);
  const spans = (toPrior[0]?.length ?? 0) - 1;
  for (let row = 0; row < rows; row++) {
    // Along a row the field is straight between its columns, so it is looked up only at those.
    const [xs, ys] = [new Float64Array(spans + 1), new Float64Array(spans + 1)];
    for (let knot = 0; knot <= spans; knot++) {
      const [x, y] = through(toPrior, [knot / spans, ((row + 0.5) * current.step) / current.height]);
      xs[knot] = (x * prior.width) / prior.step - 0.5;
      ys[knot] = (y * prior.height) / prior.step - 0.5;
    }
    for (let column = 0; column < columns; column++) {
      const position = ((column + 0.5) * current.step * spans) / current.width;
      const knot = Math.min(Math.floor(position), spans - 1);
      const share = position - knot;
      const x = (xs[knot] ?? 0) * (1 - share) + (xs[knot + 1] ?? 0) * share;
      const y = (ys[knot] ?? 0) * (1 - share) + (ys[knot + 1] ?? 0) * share;
      if (x < 0 || y < 0 || x >= width - 1 || y >= height - 1) continue;
      const at = Math.floor(y) * width + Math.floor(x);
      const right = x - Math.floor(x);
      const down = y - Math.floor(y);
      const upper = (values[at] ?? 0) * (1 - right) + (values[at + 1] ?? 0) * right;
      const lower = (values[at + width] ?? 0) * (1 - right) + (values[at + width + 1] ?? 0) * right;
      result[row * columns + column] = table[Math.round(upper * (1 - down) + lower * down)] ?? 0;
    }
  }
  return { ...current, values: result };
}

/** Black where the prior does not reach. `exposure` is the subtraction's tone curve. */
export function warped(prior: Picture, current: Picture, toPrior: Field, exposure?: number[]): Picture {
  const table = valueTable(prior, current, exposure);
  const finestPrior = prior.step === 1 ? prior : prior.detail;
  const detail = current.detail && finestPrior && resampled(finestPrior, current.detail, toPrior, table);
  return { ...resampled(prior, current, toPrior, table), detail };
}
