/** A model's measured scores, in words a radiologist can use. Scores on phantoms say nothing about patients. */

import { useAnswer } from "../api/queries";
import type { Claim, Evaluation, FindingChange, Model, ModelScore } from "../api/types";
import { count, percent } from "../common/format";

const UNMEASURED = "Not tested on real films";
export const SENSITIVITY = "sensitivity_";

export function useModel(name: string | null | undefined): Model | undefined {
  return useAnswer("models", undefined).data?.find((model) => model.name === name);
}

/** Training and validation patients shaped the model, so their scores flatter it and are never shown. */
export function useRealScores(name: string | undefined): Evaluation | undefined {
  const real = useModel(name)?.evaluations.filter(({ synthetic }) => !synthetic);
  return real?.find(({ split }) => split === "test") ?? real?.find(({ split }) => split === "all");
}

/** A model that follows a plan is scored on the plan's findings, in which consolidation and pneumonia are opacity. */
export function isPlanned(evaluation: Evaluation | undefined): boolean {
  return evaluation?.scores.some(({ name }) => name === "plan_macro_f1") ?? false;
}

export function ownName(evaluation: Evaluation | undefined, score: string): string {
  return isPlanned(evaluation) ? `plan_${score}` : score;
}

function scoreFor(evaluation: Evaluation | undefined, { finding, verdict }: FindingChange): ModelScore | undefined {
  const wanted = (verdict === "absent" ? SENSITIVITY : "macro_accuracy_") + finding;
  return evaluation?.scores.find(({ name }) => name === wanted);
}

export function changeRecord(evaluation: Evaluation | undefined, change: FindingChange): string {
  const score = scoreFor(evaluation, change);
  if (!score) return change.verdict === "absent" ? `${UNMEASURED}; rules nothing out` : UNMEASURED;
  return change.verdict === "absent"
    ? `Flags ${percent(score.value)} of ${count(score.count, "real case")}; rules nothing out`
    : `Correct in ${percent(score.value)} of ${count(score.count, "real pair")}; guessing ${percent(score.baseline)}`;
}

export function range({ interval: [low, high] }: ModelScore): string {
  return `${Math.round(low * 100)}–${percent(high)}`;
}

export function changeRecordInFull(evaluation: Evaluation | undefined, change: FindingChange): string | undefined {
  const score = scoreFor(evaluation, change);
  if (!evaluation || !score) return undefined;
  const weighting = change.verdict === "absent" ? "" : " Improved, stable and worsened count alike.";
  return `95% interval ${range(score)}, on ${score.count} pairs of ${evaluation.data} (${evaluation.split}).${weighting}`;
}

/** How far a draft's claim can be trusted: a denial by how many real cases are found, a finding by how often it is true. */
export function claimRecord(evaluation: Evaluation, { finding, present }: Claim): { brief: string; inFull: string } {
  const score = evaluation.scores.find(
    ({ name }) => name === ownName(evaluation, present ? "precision_" : SENSITIVITY) + finding,
  );
  const source = `${evaluation.data} (${evaluation.split})`;
  if (!score) return { brief: `${finding} untested`, inFull: `${source} gives no score for this.` };
  const [share, interval] = [percent(score.value), `95% interval ${range(score)}, on ${source}`];
  return present
    ? {
        brief: `${finding}: right ${share} of the time`,
        inFull: `Where the model reports ${finding}, ${share} of real films have it; of all films, ${percent(score.baseline)} do. ${interval}.`,
      }
    : {
        brief: `finds ${share} of ${finding}`,
        inFull: `Of ${count(score.count, "real film")} with ${finding}, the model reports ${share}. ${interval}.`,
      };
}

export function draftSummary(evaluation: Evaluation | undefined): string {
  const found = (evaluation?.scores ?? [])
    .filter(({ name }) => name.startsWith(ownName(evaluation, SENSITIVITY)))
    .map(({ value }) => value);
  if (found.length === 0) return `${UNMEASURED}.`;
  return `On real films it finds ${percent(Math.min(...found))} to ${percent(Math.max(...found))} of cases, by finding.`;
}

/** A model can find things better than chance and still be worse than chance at how they changed. */
export function comparisonSummary(evaluation: Evaluation | undefined): string | undefined {
  const stated = evaluation?.scores.find(({ name }) => name === "stated_direction_right");
  if (stated)
    return `Where labels show a change that it states, it has the direction right in ${percent(stated.value)}.`;
  const score = evaluation?.scores.find(({ name }) => name === "comparison_accuracy");
  return score && `It states ${percent(score.value)} of changes correctly; guessing ${percent(score.baseline)}.`;
}
