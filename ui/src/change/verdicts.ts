import { CircleHelp, Equal, Minus, TrendingDown, TrendingUp, type LucideIcon } from "lucide-react";
import type { FindingChange, PlanRow, Verdict } from "../api/types";
import { capitalised } from "../common/format";
import type { Direction } from "../viewer/MapLayer";

export const DIRECTIONS: Direction[] = ["improved", "stable", "worsened"];

export const VERDICTS: Record<Verdict, { name: string; icon: LucideIcon }> = {
  worsened: { name: "Worsened", icon: TrendingUp },
  stable: { name: "Stable", icon: Equal },
  improved: { name: "Improved", icon: TrendingDown },
  absent: { name: "Not detected", icon: Minus },
  uncertain: { name: "Uncertain", icon: CircleHelp },
};

export function isDirection(verdict: Verdict): verdict is Direction {
  return verdict !== "absent" && verdict !== "uncertain";
}

/** "New, left". */
export function modelSays({ verdict, side, new: isNew }: FindingChange): string {
  const name = isNew ? "New" : VERDICTS[verdict].name;
  return side && isDirection(verdict) ? `${name}, ${side === "both" ? "bilateral" : side}` : name;
}

export function findingName(finding: string): string {
  return finding === "opacity" ? "Lung opacity" : capitalised(finding);
}

/** "New, left lower". Where the models cannot tell a change, it says only on which film they see the finding. */
export function planSays({ in_prior, in_current, subject: { change, side, zone } }: PlanRow): string {
  const place = [side === "both" ? "bilateral" : side, zone].filter(Boolean).join(" ");
  const seen = in_current ? "Present" : in_prior ? "On the prior; unclear now" : "Not detected";
  return [change ? capitalised(change) : seen, place].filter(Boolean).join(", ");
}

/** The verdict's probability; for `uncertain`, that of the likeliest direction. */
export function probabilityOf({ verdict, probabilities, in_prior, in_current }: FindingChange): number {
  if (isDirection(verdict)) return probabilities[verdict];
  if (verdict === "absent") return 1 - Math.max(in_prior, in_current);
  return Math.max(...DIRECTIONS.map((direction) => probabilities[direction]));
}
