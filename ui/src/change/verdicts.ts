import { CircleHelp, Equal, Minus, TrendingDown, TrendingUp, type LucideIcon } from "lucide-react";
import type { Verdict } from "../api/types";
import { capitalised } from "../common/format";

export const VERDICTS: Record<Verdict, { name: string; icon: LucideIcon }> = {
  worsened: { name: "Worsened", icon: TrendingUp },
  stable: { name: "Stable", icon: Equal },
  improved: { name: "Improved", icon: TrendingDown },
  absent: { name: "Absent", icon: Minus },
  uncertain: { name: "Could not be determined", icon: CircleHelp },
};

const NAMES: Record<string, string> = { opacity: "Lung opacity", nodule: "Nodule or mass" };

export function findingName(finding: string): string {
  return NAMES[finding] ?? capitalised(finding.replaceAll("_", " "));
}
