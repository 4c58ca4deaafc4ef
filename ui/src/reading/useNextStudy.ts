import { useEffect, useState } from "react";
import { usePicture } from "../api/pictures";
import { useAnswer } from "../api/queries";
import type { StudyId } from "../api/types";
import { compareArgs } from "../change/useChange";
import { standingArgs } from "../report/useStanding";
import { USUAL_DRAFT } from "../report/useDraft";
import { useHung } from "../useHung";

/** Long enough for the open study to be painted before other work takes the cores. */
const HEAD_START_MS = 300;

/** True once `isDone` has held for a moment, and from then on. */
function useAfter(isDone: boolean): boolean {
  const [isAfter, setAfter] = useState(false);
  useEffect(() => {
    const timer = isDone ? window.setTimeout(() => setAfter(true), HEAD_START_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isDone]);
  return isAfter;
}

/** Loads the next unread study when this one's models are done, so that signing shows all of it at once. */
export function useNextStudy(open: StudyId, modelsAreDone: boolean) {
  const after = useAfter(modelsAreDone) ? { after: open } : null;
  const next = useAnswer("next_unread", after).data;
  const study = typeof next === "number" ? { study: next } : null;
  const hung = useHung(useAnswer("hanging", study).data);
  const report = useAnswer("report", study).data;
  usePicture(hung?.current.image.id);
  usePicture(hung?.beside?.image.id);

  // It is asked again at every change of the archive, and what was kept is dropped meanwhile.
  const prepared = useAnswer("prepare_next", after);
  const isPrepared = prepared.isSuccess && !prepared.isFetching && prepared.data === next;
  useAnswer(
    "align",
    prepared.isSuccess && hung?.beside ? { prior: hung.beside.image.id, current: hung.current.image.id } : null,
  );
  // What reads the open study's report cannot be kept, and is left to `askAhead`.
  const kept = isPrepared && hung && !hung.hanging.earlier.includes(open) ? hung : undefined;
  const isShown = useAnswer("habits", undefined).data?.models === "at_once";
  const shown = isShown ? kept : undefined;
  useAnswer("standing_items", kept && report ? standingArgs(kept, report.content) : null);
  useAnswer("draft", shown && study ? { ...study, options: USUAL_DRAFT } : null);
  useAnswer("compare", shown ? compareArgs(shown, false) : null);
  useAnswer("film_findings", shown?.prior === null && study ? { ...study, force: false } : null);
}
