import { CircleDot, UserCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useAnswer } from "../api/queries";
import type { Comparison } from "../api/types";
import { claimRecord, useDraftScores, useRealScores, verdictRecord } from "../common/scores";
import { lighting } from "../viewer/tools";
import { Confirmation } from "./Confirmation";
import type { Statement } from "./statements";
import type { Change } from "./useChange";
import { findingName, VERDICTS } from "./verdicts";

interface Props {
  statement: Statement;
  comparison: Comparison;
  choose: Change["choose"];
}

/** How such statements fared on real test films. A plan is scored with the model that reads its history. */
function useRecord({ row }: Statement): string {
  const planners = useAnswer("models", undefined).data?.filter(({ follows_plan }) => follows_plan);
  const planner = planners?.find(({ in_use }) => in_use) ?? planners?.find(({ starter }) => starter);
  const scores = useRealScores(planner?.name);
  const seeing = useDraftScores(planner?.name);
  const claim = seeing && claimRecord(seeing, { finding: row.finding, present: row.in_current });
  return [verdictRecord(scores, row.verdict), claim].filter(Boolean).join("\n");
}

/** `chosen` is whether its map is on the films. */
export function Row({ statement, comparison, choose, chosen, course }: Props & { chosen: boolean; course: ReactNode }) {
  const { finding, words, row, change } = statement;
  const record = useRecord(statement);
  const confirmed = change?.confirmed ?? null;
  const corrected = confirmed !== null && confirmed !== statement.verdict;
  const verdict = confirmed ?? statement.verdict;
  const Icon = verdict === "uncertain" && row.in_current ? CircleDot : VERDICTS[verdict].icon;
  const remark = corrected && `You corrected “${words}”`;
  return (
    <li data-chosen={chosen} {...lighting(row.subject, row.other_side)}>
      <button
        title={record}
        className="finding"
        aria-pressed={change && chosen}
        aria-disabled={!change}
        onClick={() => change && choose(chosen ? null : { finding: change.finding })}
      >
        <span className="name">{findingName(finding)}</span>
        <span className={`verdict ${verdict}`}>
          <Icon /> {corrected ? VERDICTS[confirmed].name : words}
          {confirmed && <UserCheck role="img" aria-label="Your verdict" />}
        </span>
        {course}
        {remark && <span className="record">{remark}</span>}
      </button>
      {chosen && change && (
        // The map stays, though the new verdict may no longer be the strongest change.
        <Confirmation comparison={comparison} change={change} onRecord={() => choose({ finding: change.finding })} />
      )}
    </li>
  );
}

/** A finding that is neither seen nor doubted on either film. Choosing it gives it a row, where the reader can correct that. */
export function FoldedFinding({ statement, choose }: Omit<Props, "comparison">) {
  const { finding, change } = statement;
  return (
    <button
      title={useRecord(statement)}
      className="finding"
      aria-disabled={!change}
      onClick={() => change && choose({ finding: change.finding })}
    >
      {findingName(finding)}
    </button>
  );
}
