/** Puts words and maps into the models' mouths. All that shows and places them stays real. */

import type { Point, Window } from "./window";

export interface Stated {
  /** Without it, the finding is present and its change uncertain. */
  change?: "new" | "worsened" | "unchanged" | "improved";
  side?: string;
  zone?: string;
  /** Without it, present. */
  level?: "possible";
  /** The other side has improved, and its map lies here. */
  improvedAt?: Point;
  /** The lesion's outline, in fractions of the current image. */
  outline?: Point[];
  /** The middle of its map, in fractions of the current image and of the prior. */
  at?: Point;
  onPrior?: Point;
}

const REWRITE = `({ plan, findings = [], maps = [] }) => {
  const spot = ([x, y]) => {
    const map = Array.from({ length: 50 }, (_, row) => Array.from({ length: 40 }, (_, column) =>
      Math.exp(-(((column + 0.5) / 40 - x) ** 2 + ((row + 0.5) / 50 - y) ** 2) / 0.035 ** 2)));
    return { improved: map, stable: map, worsened: map };
  };
  for (const row of plan) {
    const { change = null, side = null, zone = null, level = "present", at = [0.5, 0.5], onPrior = at, improvedAt, outline } = stated[row.finding] ?? {};
    const seen = row.finding in stated;
    const verdict = { new: "worsened", unchanged: "stable" }[change] ?? change ?? (seen ? "uncertain" : "absent");
    const places = outline ? [{ part: side + "_lung", from: 0, to: 1 }] : [];
    Object.assign(row.subject, { change, side, zone, places, region: outline ? [outline] : [] });
    Object.assign(row, {
      verdict,
      in_prior: seen && change !== "new" && findings.length > 0,
      in_current: seen && level === "present",
      level: seen ? level : "ruled_out",
      other_side: improvedAt ? { ...row.subject, change: "improved", side: side === "left" ? "right" : "left", zone: null } : null,
    });
    const judged = findings.find(({ finding }) => finding === row.judged_as) ?? {};
    Object.assign(judged, { verdict, side, zone, maps: spot(at), prior_maps: spot(onPrior) });
    if (improvedAt) judged.maps.improved = judged.prior_maps.improved = spot(improvedAt).improved;
    const order = seen ? Object.keys(stated).indexOf(row.finding) : plan.length;
    Object.assign(maps.find(({ finding }) => finding === row.judged_as) ?? {}, {
      order,
      directions: [change ? verdict : "worsened", ...(improvedAt ? ["improved"] : [])],
      stated: change !== null,
      opens: order === 0 && change !== null && verdict !== "stable",
    });
  }
  maps.sort((a, b) => a.order - b.order);
}`;

/** From the next study on, these findings of the plan are seen, and no others. Their maps are offered in this order. */
export async function stateChanges(window: Window, stated: Record<string, Stated>): Promise<void> {
  if (!(await window.script("return 'stated' in window")))
    for (const command of ["compare", "film_findings"] as const) await window.alterAnswers(command, REWRITE);
  await window.script("window.stated = arguments[0]", stated);
}

/** The image guard may well refuse clouds. */
export async function compareAnyway(window: Window): Promise<void> {
  await window.find(".finding, .change .link:not(.model)");
  if ((await window.texts(".finding")).length === 0) await window.click("Compare anyway");
  await window.find(".finding");
}
