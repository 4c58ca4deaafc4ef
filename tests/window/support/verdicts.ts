/** Puts words and maps into the models' mouths. All that shows and places them stays real. */

import type { Point, Window } from "./window";

export interface Stated {
  /** Without it, the finding is present and its change uncertain. */
  change?: "new" | "worsened" | "unchanged" | "improved";
  side?: string;
  zone?: string;
  /** The probability of the change, and of a worsening where none is stated. */
  sure?: number;
  /** The middle of its map, in fractions of the current image and of the prior. */
  at?: Point;
  onPrior?: Point;
}

const REWRITE = `({ plan, findings }) => {
  const spot = ([x, y]) => {
    const map = Array.from({ length: 50 }, (_, row) => Array.from({ length: 40 }, (_, column) =>
      Math.exp(-(((column + 0.5) / 40 - x) ** 2 + ((row + 0.5) / 50 - y) ** 2) / 0.035 ** 2)));
    return { improved: map, stable: map, worsened: map };
  };
  for (const row of plan) {
    const { change = null, side = null, zone = null, sure = 0.8, at = [0.5, 0.5], onPrior = at } = stated[row.finding] ?? {};
    const seen = row.finding in stated;
    const verdict = { new: "worsened", unchanged: "stable" }[change] ?? change ?? (seen ? "uncertain" : "absent");
    Object.assign(row, { verdict, in_prior: seen && change !== "new", in_current: seen, level: seen ? "present" : "ruled_out", other_side: null });
    Object.assign(row.subject, { change, side, zone, places: [], region: [] });
    const rest = (1 - sure) / 2;
    const probabilities = { improved: rest, stable: rest, worsened: rest, [change ? verdict : "worsened"]: sure };
    const judged = findings.find(({ finding }) => finding === row.judged_as) ?? {};
    Object.assign(judged, { verdict, side, zone, probabilities, maps: spot(at), prior_maps: spot(onPrior) });
  }
}`;

/** From the next comparison on, these findings of the plan are seen, and no others. */
export async function stateChanges(window: Window, stated: Record<string, Stated>): Promise<void> {
  if (!(await window.script("return 'stated' in window"))) await window.alterAnswers("compare", REWRITE);
  await window.script("window.stated = arguments[0]", stated);
}

/** The image guard may well refuse clouds. */
export async function compareAnyway(window: Window): Promise<void> {
  await window.find(".finding, .change .link:not(.model)");
  if ((await window.texts(".finding")).length === 0) await window.click("Compare anyway");
  await window.find(".finding");
}
