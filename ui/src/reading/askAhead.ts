/** The same patient's next study reads the report that is being signed, so its results can be asked for only then. */

import { keepAnswer, knownAnswer, queryClient } from "../api/queries";
import type { Hanging, StudyId } from "../api/types";
import { compareArgs } from "../change/useChange";
import { USUAL_DRAFT } from "../report/useDraft";
import { standingArgs } from "../report/useStanding";

/** Films wait no longer than this for the results, which spare a second painting of the window if they come in time. */
const WAIT_MS = 120;

/** `next`, if it has been loaded, has `signed` among its priors, and will show the models' results unasked. */
export function followingStudy(signed: StudyId, next: StudyId | null): Hanging | undefined {
  const hanging = next === null ? undefined : knownAnswer("hanging", { study: next });
  const isShown = knownAnswer("habits", undefined)?.models === "at_once";
  return isShown && hanging?.earlier.includes(signed) ? hanging : undefined;
}

export async function askAhead(hanging: Hanging): Promise<void> {
  const { study, prior } = hanging;
  const [content, keptMs] = [knownAnswer("report", { study })?.content, 2 * WAIT_MS];
  const answers = Promise.all([
    keepAnswer("draft", { study, options: USUAL_DRAFT }, keptMs),
    keepAnswer("compare", compareArgs({ hanging, prior }, false), keptMs),
    keepAnswer("standing_items", content ? standingArgs({ prior }, content) : null, keptMs),
  ]);
  await Promise.race([answers, new Promise((resolve) => setTimeout(resolve, WAIT_MS))]);
}

/** For a report that was not signed after all. */
export function forgetAhead({ study }: Hanging): void {
  for (const queryKey of [["draft", { study }], ["compare", { current: study }], ["standing_items"]]) {
    void queryClient.resetQueries({ queryKey });
  }
}
