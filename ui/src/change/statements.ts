/** What the findings panel says of each finding of the plan. */

import type { FindingChange, PlanRow, Verdict } from "../api/types";
import { capitalised } from "../common/format";

export interface Statement {
  finding: string;
  /** The models' own. */
  verdict: Verdict;
  /** "New, left lower zone". */
  words: string;
  /** The same of the side that improved, where the other worsened. */
  otherSide?: string;
  row: PlanRow;
  /** Absent for a finding that has no map. */
  change?: FindingChange;
}

interface Placed {
  side?: string | null;
  zone?: string | null;
}

function placed(words: string, { side, zone }: Placed): string {
  const place =
    side === "both"
      ? zone
        ? `both ${zone} zones`
        : "both sides"
      : [side, zone && `${zone} zone`].filter(Boolean).join(" ");
  return place ? `${words}, ${place}` : words;
}

export const LEVELS: Record<PlanRow["level"], string> = {
  present: "Present",
  possible: "Possible",
  not_ruled_out: "Not ruled out",
  ruled_out: "Ruled out",
};

/** Whether the current film has an outline of it to look at. */
export function isShown({ level }: PlanRow): boolean {
  return level === "present" || level === "possible";
}

/** Where the models cannot tell a change, it says only on which film they see the finding. */
function planned(row: PlanRow, findings: FindingChange[]): Statement {
  const change = findings.find(({ finding }) => finding === row.judged_as);
  const { finding, verdict, in_prior, level, subject, other_side } = row;
  const seen = in_prior && !isShown(row) ? "On the prior; unclear now" : LEVELS[level];
  const mapped: Placed = (subject.change && change) || {};
  // The draft's place comes first. The map adds a zone only on the same side.
  const side = subject.side ?? mapped.side;
  const zone = subject.zone ?? (side === mapped.side ? mapped.zone : null);
  // A change in what is only doubted is no surer than the doubt.
  const isDoubted = level === "possible" && verdict !== "improved";
  const changed = subject.change && (isDoubted ? `${LEVELS.possible}, ${subject.change}` : capitalised(subject.change));
  return {
    finding,
    verdict,
    row,
    change,
    words: placed(changed ?? seen, { side, zone }),
    otherSide: other_side?.change ? placed(capitalised(other_side.change), other_side) : undefined,
  };
}

const RANKS: Record<Verdict, number> = { worsened: 0, improved: 1, stable: 2, uncertain: 2, absent: 3 };

/** What has changed comes first, and a doubt follows what is present. Otherwise the plan's order holds, in which the gravest leads. */
export function statementsOf(plan: PlanRow[], findings: FindingChange[] = []): Statement[] {
  const statements = plan.map((row) => planned(row, findings));
  const rank = ({ verdict, row }: Statement) => 2 * RANKS[verdict] + Number(!row.in_current);
  return statements.toSorted((a, b) => rank(a) - rank(b));
}
