import { CircleDot, UserCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useAnswer } from "../api/queries";
import type { Comparison, FindingChange, PlanRow } from "../api/types";
import { capitalised } from "../common/format";
import { changeRecord, changeRecordInFull, claimRecord, useRealScores } from "../settings/scores";
import { lighting } from "../viewer/tools";
import { Confirmation } from "./Confirmation";
import type { Change } from "./useChange";
import { findingName, modelSays, planSays, probabilityOf, VERDICTS } from "./verdicts";

interface Props {
  comparison: Comparison;
  /** The finding whose map is on the films. */
  mapped: FindingChange | undefined;
  choose: Change["choose"];
  course: ReactNode;
}

/** A finding of the plan that the draft follows. One that ProTrans does not judge has no map. */
export function PlannedRow({ row, comparison, mapped, choose, course }: Props & { row: PlanRow }) {
  const change = comparison.findings.find(({ finding }) => finding === row.judged_as);
  const drafter = useAnswer("models", undefined).data?.find(({ role, in_use }) => role === "report" && in_use);
  const scores = useRealScores(drafter?.name);
  const record = scores && claimRecord(scores, { finding: row.finding, present: row.in_current }).inFull;
  const chosen = change !== undefined && change === mapped;
  const confirmed = change?.confirmed ?? null;
  const corrected = confirmed !== null && confirmed !== row.verdict;
  const verdict = confirmed ?? row.verdict;
  const Icon = verdict === "uncertain" && row.in_current ? CircleDot : VERDICTS[verdict].icon;
  return (
    <li data-chosen={chosen} {...lighting(row.subject.places)}>
      <button
        title={record}
        className="finding planned"
        aria-pressed={change && chosen}
        aria-disabled={!change}
        onClick={() => change && choose(chosen ? undefined : { finding: change.finding })}
      >
        <span className="name">{findingName(row.finding)}</span>
        <span className={`verdict ${verdict}`}>
          <Icon /> {corrected ? VERDICTS[confirmed].name : planSays(row)}
          {confirmed && <UserCheck role="img" aria-label="Your verdict" />}
        </span>
        {course}
        {corrected && <span className="record">You corrected “{planSays(row)}”</span>}
      </button>
      {chosen && <Confirmation comparison={comparison} change={change} />}
    </li>
  );
}

/** ProTrans's own verdict, where the models in use make no plan. */
export function JudgedRow({ change, comparison, mapped, choose, course }: Props & { change: FindingChange }) {
  const scores = useRealScores(comparison.model);
  const { finding, verdict, confirmed } = change;
  const chosen = mapped === change;
  const corrected = confirmed !== null && confirmed !== verdict;
  const Icon = VERDICTS[confirmed ?? verdict].icon;
  return (
    <li data-chosen={chosen}>
      <button className="finding" aria-pressed={chosen} onClick={() => choose(chosen ? undefined : { finding })}>
        <span className="name">{capitalised(finding)}</span>
        <span className={`verdict ${confirmed ?? verdict}`}>
          <Icon /> {corrected ? VERDICTS[confirmed].name : modelSays(change)}
          {confirmed && <UserCheck role="img" aria-label="Your verdict" />}
        </span>
        <span className="probability">{!corrected && probabilityOf(change).toFixed(2)}</span>
        {course}
        <span className="record" title={changeRecordInFull(scores, change)}>
          {corrected ? `You corrected “${modelSays(change)}”` : changeRecord(scores, change)}
        </span>
      </button>
      {chosen && <Confirmation comparison={comparison} change={change} />}
    </li>
  );
}
