import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { Comparison, FindingChange, StudyId, TrackedFinding, Verdict } from "../api/types";
import type { Withheld } from "../common/ModelState";
import { useShortcut } from "../keys/keyboard";
import type { Hung } from "../useHung";
import type { Direction } from "../viewer/MapLayer";
import { MAP_THRESHOLD } from "../viewer/tools";
import type { ShownMap } from "../viewer/Viewer";
import { isChange, isDirection } from "./verdicts";

interface Choice {
  finding: TrackedFinding;
  /** By default, the verdict's. */
  direction?: Direction;
}

/** The reader's verdict comes before the model's. */
function standing({ confirmed, verdict }: FindingChange): Verdict {
  return confirmed ?? verdict;
}

function likeliest(change: FindingChange): Direction {
  const verdict = standing(change);
  if (isDirection(verdict)) return verdict;
  return change.probabilities.worsened >= change.probabilities.improved ? "worsened" : "improved";
}

/**
 * The findings that have a row in the panel: changes first, and among equals the one that the model is surest of. One
 * whose map is too faint to be drawn, as edema's often is, gives way.
 */
function byInterest({ findings, plan }: Comparison): FindingChange[] {
  const ranks = { worsened: 3, improved: 3, uncertain: 2, stable: 1, absent: 0 };
  const isDrawn = (change: FindingChange) =>
    change.maps[likeliest(change)].some((row) => row.some((value) => value >= MAP_THRESHOLD));
  const interest = (change: FindingChange) =>
    4 * ranks[standing(change)] + 2 * Number(isDrawn(change)) + change.probabilities[likeliest(change)];
  return findings
    .filter(({ finding }) => plan.some(({ judged_as }) => judged_as === finding))
    .toSorted((a, b) => interest(b) - interest(a));
}

/** The comparison with the hung prior, and the map that is shown of it: at first that of the strongest stated change. */
export function useChange({ hanging, prior }: Hung, onChoose: () => void, withheld?: Withheld) {
  const [forcedPrior, setForcedPrior] = useState<StudyId>();
  const [chosen, setChosen] = useState<{ prior: StudyId | null; choice: Choice | null }>();
  const choose = (choice: Choice | null) => {
    setChosen({ prior, choice });
    onChoose();
  };
  const options = { model: null, force: prior === forcedPrior };
  const query = useAnswer("compare", prior === null || withheld ? null : { prior, current: hanging.study, options });
  const comparison = query.data;

  const order = comparison ? byInterest(comparison) : [];
  const choice: Choice | null | undefined =
    chosen?.prior === prior ? chosen.choice : order.find((change) => isChange(standing(change)));
  const position = order.findIndex(({ finding }) => finding === choice?.finding);
  useShortcut("nextMap", () => {
    const finding = order[position + 1]?.finding;
    choose(finding ? { finding } : null);
  });

  const change = order[position];
  let map: ShownMap | undefined;
  if (comparison && change) {
    const direction = choice?.direction ?? likeliest(change);
    map = { comparison, change, direction, stated: direction === standing(change) };
  }
  return { query, withheld, force: () => setForcedPrior(prior ?? undefined), choose, map };
}

export type Change = ReturnType<typeof useChange>;
