/** A model's measured scores, in words a radiologist can use. Scores on phantoms say nothing about patients. */

import { useAnswer } from "../api/queries";
import type { Evaluation, Model, ModelScore, Verdict } from "../api/types";
import { count, percent } from "./format";
import { dataSetName, findingName, SCORE_NAMES } from "./names";

const UNMEASURED = "Not tested on real films";
export const SENSITIVITY = "sensitivity_";

export function useModel(name: string | null | undefined): Model | undefined {
  return useAnswer("models", undefined).data?.find((model) => model.name === name);
}

/** Training and validation patients shaped the model, so their scores flatter it and are never shown. */
export function isHeldOut({ synthetic, split }: Evaluation): boolean {
  return !synthetic && (split === "test" || split === "all");
}

export function useRealScores(name: string | undefined): Evaluation | undefined {
  const real = useModel(name)?.evaluations.filter(isHeldOut);
  return real?.find(({ split }) => split === "test") ?? real?.[0];
}

/** A plan's findings are sight's, so with another sight than the starter, only that one's scores speak for a draft. */
export function useDraftScores(name: string | undefined): Evaluation | undefined {
  const sight = useAnswer("models", undefined).data?.find(({ role, in_use }) => role === "sight" && in_use);
  const seesAnew = useModel(name)?.follows_plan && sight && !sight.starter;
  return useRealScores(seesAnew ? sight.name : name);
}

/** A model that follows a plan is scored on the plan's findings, in which consolidation and pneumonia are opacity. */
export function isPlanned(evaluation: Evaluation | undefined): boolean {
  return evaluation?.scores.some(({ name }) => name === "plan_macro_f1") ?? false;
}

export function ownName(evaluation: Evaluation | undefined, score: string): string {
  return isPlanned(evaluation) ? `plan_${score}` : score;
}

/** The scores that mean something to a reader, each with its title: the general ones, then how much of each finding is found. */
export function readersScores(evaluation: Evaluation): { title: string; score: ModelScore }[] {
  // A plan words consolidation and pneumonia as opacity, which this score would count as misses.
  const unfit = isPlanned(evaluation) ? "finding_macro_f1" : undefined;
  const finds = ownName(evaluation, SENSITIVITY);
  const general = [...SCORE_NAMES].flatMap(([name, title]) => {
    const score = name === unfit ? undefined : named(evaluation, name);
    return score ? { title, score } : [];
  });
  const found = evaluation.scores
    .filter(({ name }) => name.startsWith(finds))
    .map((score) => ({ title: `Finds ${findingName(score.name.slice(finds.length))}`, score }));
  return [...general, ...found];
}

function named(evaluation: Evaluation | undefined, name: string): ModelScore | undefined {
  return evaluation?.scores.find((score) => score.name === name);
}

export function range({ interval: [low, high] }: ModelScore): string {
  return `${Math.round(low * 100)}–${percent(high)}`;
}

function source({ data }: Evaluation, score: ModelScore): string {
  return `(95% interval ${range(score)}, tested on ${dataSetName(data)})`;
}

/** How often a model gives this verdict, over all findings, and how often it is then right. */
export function verdictRecord(evaluation: Evaluation | undefined, verdict: Verdict): string | undefined {
  const [said, right] = [named(evaluation, `said_${verdict}`), named(evaluation, `right_when_${verdict}`)];
  if (!evaluation || !said || !right) return undefined;
  return (
    `The models say “${verdict}” of ${percent(said.value)} of findings on real films. The labels then agree in ` +
    `${percent(right.value)} ${source(evaluation, right)}, and would with a blind guess in ${percent(right.baseline)}.`
  );
}

/** How far a model's claim can be trusted: a denial by how many real cases are found, a finding by how often it is true. */
export function claimRecord(
  evaluation: Evaluation,
  { finding, present }: { finding: string; present: boolean },
): string {
  const score = named(evaluation, ownName(evaluation, present ? "precision_" : SENSITIVITY) + finding);
  const name = findingName(finding);
  if (!score) return `Its statements on ${name} were not tested on real films.`;
  const share = `${percent(score.value)} ${source(evaluation, score)}`;
  return present
    ? `Where the model reports ${name}, the labels agree in ${share}. Of all films, ${percent(score.baseline)} have it.`
    : `Of ${count(score.count, "real film")} with ${name}, the model reports ${share}.`;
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
  const [stated, right, unfounded] = ["changes_stated", "stated_right", "false_changes"].map((name) =>
    named(evaluation, name),
  );
  if (stated && right && unfounded) {
    return (
      `It states ${percent(stated.value)} of real changes, and has the direction right in ${percent(right.value)} of those; ` +
      `a coin would in 50%. It states a change between ${percent(unfounded.value)} of pairs of normal films.`
    );
  }
  const found = named(evaluation, "comparison_accuracy");
  return (
    found &&
    `Of real changes it finds ${percent(found.value)}; saying the same every time would find ${percent(found.baseline)}.`
  );
}
