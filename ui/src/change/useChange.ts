import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { FindingChange, StudyId, TrackedFinding } from "../api/types";
import { useShortcut } from "../common/shortcuts";
import type { Hung } from "../reading/useHung";
import type { Direction } from "../viewer/MapLayer";
import { isDirection } from "./verdicts";

export interface Choice {
  finding: TrackedFinding;
  /** By default, the verdict's. */
  direction?: Direction;
}

function likeliest({ verdict, probabilities }: FindingChange): Direction {
  if (isDirection(verdict)) return verdict;
  return probabilities.worsened >= probabilities.improved ? "worsened" : "improved";
}

/** Changes first, so that the first press of the key shows the map that matters. */
function byInterest(findings: FindingChange[]): TrackedFinding[] {
  const order = ["worsened", "improved", "uncertain", "stable", "absent"];
  return findings.toSorted((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict)).map(({ finding }) => finding);
}

/** The comparison with the hung prior, and the map that the reader has chosen from it. */
export function useChange({ hanging, prior }: Hung) {
  const [forcedPrior, setForcedPrior] = useState<StudyId>();
  const [choice, choose] = useState<Choice>();
  const options = { model: null, force: prior === forcedPrior };
  const query = useAnswer("compare", prior === null ? null : { prior, current: hanging.study, options });
  const comparison = query.data;

  const hasRow = ({ finding }: FindingChange) =>
    comparison?.plan.length === 0 || comparison?.plan.some(({ judged_as }) => judged_as === finding);
  const order = byInterest(comparison?.findings.filter(hasRow) ?? []);
  useShortcut("nextMap", () => {
    const finding = order[choice ? order.indexOf(choice.finding) + 1 : 0];
    choose(finding && { finding });
  });

  const change = comparison?.findings.find(({ finding }) => finding === choice?.finding);
  return {
    query,
    force: () => setForcedPrior(prior ?? undefined),
    choose,
    map: comparison && change && { comparison, change, direction: choice?.direction ?? likeliest(change) },
  };
}

export type Change = ReturnType<typeof useChange>;
