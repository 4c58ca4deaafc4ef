import { CircleDot, Ruler, UserCheck } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Comparison, PlanRow } from "../api/types";
import { IconButton } from "../common/IconButton";
import { claimRecord, useDraftScores, useRealScores, verdictRecord } from "../common/scores";
import { attempt } from "../room";
import type { Hung } from "../useHung";
import { light, lighting, seek, together } from "../viewer/tools";
import type { Point } from "../viewer/view";
import { Confirmation } from "./Confirmation";
import { isShown, type Statement } from "./statements";
import type { Change } from "./useChange";
import { findingName, VERDICTS } from "./verdicts";

interface Props {
  statement: Statement;
  choose: Change["choose"];
}

interface RowProps extends Props {
  hung: Hung;
  comparison?: Comparison;
  /** Its map or its outline is on the films. */
  chosen: boolean;
  course: ReactNode;
}

/** How such statements fared on real test films. A plan is scored with the model that reads its history. */
function useRecord({ row, change }: Statement): string {
  const planners = useAnswer("models", undefined).data?.filter(({ follows_plan }) => follows_plan);
  const planner = planners?.find(({ in_use }) => in_use) ?? planners?.find(({ starter }) => starter);
  const scores = useRealScores(planner?.name);
  const seeing = useDraftScores(planner?.name);
  const claim = seeing && claimRecord(seeing, { finding: row.finding, present: row.in_current });
  return [change && verdictRecord(scores, row.verdict), claim].filter(Boolean).join("\n");
}

/** Only the place is taken. The model's own size is no better than a guess. */
async function measureNodule({ current: { entry }, showImage }: Hung, { subject }: PlanRow) {
  const [image] = entry.images;
  if (!image) return;
  showImage(entry.study.id, image.id);
  const outline = (subject.region[0] ?? []).map(([x, y]): Point => [x * image.width, y * image.height]);
  seek(image.id, await call("nodule_at", { image: image.id, outline }));
}

export function Row({ statement, hung, comparison, choose, chosen, course }: RowProps) {
  const { finding, words, otherSide, row, change } = statement;
  const record = useRecord(statement);
  const confirmed = change?.confirmed ?? null;
  const corrected = confirmed !== null && confirmed !== statement.verdict;
  const verdict = confirmed ?? statement.verdict;
  const Icon = verdict === "uncertain" && row.in_current ? CircleDot : VERDICTS[verdict].icon;
  const lesion = together(row.subject, row.other_side);
  const isNodule = finding === "nodule" && isShown(row);
  return (
    <li data-chosen={chosen} data-level={row.level} {...lighting(lesion)}>
      <button
        title={record}
        className="finding"
        aria-pressed={chosen}
        onClick={() => {
          // What was chosen must not lie under the outline.
          light();
          choose(chosen ? null : { finding });
        }}
        onFocus={({ target }) => target.matches(":focus-visible") && light(lesion)}
        onBlur={() => light()}
      >
        <span className="name">{findingName(finding)}</span>
        <span className={`verdict ${verdict}`}>
          <Icon /> {corrected ? VERDICTS[confirmed].name : words}
          {confirmed && <UserCheck role="img" aria-label="Your verdict" />}
        </span>
        {!isNodule && course}
        {otherSide && !corrected && (
          <span className="verdict improved other-side">
            <VERDICTS.improved.icon /> {otherSide}
          </span>
        )}
        {corrected && <span className="record">You corrected “{[words, otherSide].filter(Boolean).join("; ")}”</span>}
      </button>
      {isNodule && (
        <IconButton
          icon={Ruler}
          label="Measure and follow the nodule"
          onClick={() => attempt(measureNodule(hung, row))}
        />
      )}
      {chosen && change && comparison && (
        // The map stays, though the new verdict may no longer be the strongest change.
        <Confirmation comparison={comparison} change={change} onRecord={() => choose({ finding })} />
      )}
    </li>
  );
}

/** A finding that is neither seen nor doubted on either film. Choosing it gives it a row, where the reader can correct that. */
export function FoldedFinding({ statement, choose }: Props) {
  const { finding, change } = statement;
  return (
    <button
      title={useRecord(statement)}
      className="finding"
      aria-disabled={!change}
      onClick={() => change && choose({ finding })}
    >
      {findingName(finding)}
    </button>
  );
}
