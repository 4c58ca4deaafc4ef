import { CircleHelp, Equal, Minus, TrendingDown, TrendingUp, type LucideIcon } from "lucide-react";
import type { Verdict } from "../api/types";
import { capitalised } from "../common/format";
import type { Direction } from "../viewer/MapLayer";

export const VERDICTS: Record<Verdict, { name: string; icon: LucideIcon }> = {
  worsened: { name: "Worsened", icon: TrendingUp },
  stable: { name: "Stable", icon: Equal },
  improved: { name: "Improved", icon: TrendingDown },
  absent: { name: "Absent", icon: Minus },
  uncertain: { name: "Could not be determined", icon: CircleHelp },
};

export function isDirection(verdict: Verdict): verdict is Direction {
  return verdict !== "absent" && verdict !== "uncertain";
}

export function isChange(verdict: Verdict): boolean {
  return verdict === "improved" || verdict === "worsened";
}

export function findingName(finding: string): string {
  return finding === "opacity" ? "Lung opacity" : capitalised(finding);
}
