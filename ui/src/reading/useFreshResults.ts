import { useEffect, useRef } from "react";
import type { CommandName } from "../api/commands";
import { queryClient, useAnswer } from "../api/queries";
import type { Hanging, Status, StudyId } from "../api/types";
import { isSigned } from "../common/format";
import { useSignatures } from "../signatures";

const CHANGES: CommandName[] = ["compare", "film_findings", "caption", "courses", "trace_courses"];
/** A draft outlasts a change of history, and is marked stale, since the reader may be working through it. */
const ALL_RESULTS: CommandName[] = [...CHANGES, "draft", "anatomy"];

/** What the models read of a patient: each study's image and place in time, and the signed reports of the others. */
function groundsOf({ study: open, patient, timeline }: Hanging, signing: Map<StudyId, Status>): string {
  const studies = timeline.map(({ study: { id, date, time, sequence, status: stored }, images }) => {
    const status = signing.get(id) ?? stored;
    const reported = id !== open && (isSigned(status) || status === "preliminary") && status;
    return [id, date, time, sequence, images[0]?.id, reported];
  });
  return JSON.stringify([patient.id, patient.conflicted, studies]);
}

function useReset(results: CommandName[], grounds: string): void {
  const shown = useRef(grounds);
  useEffect(() => {
    if (shown.current !== grounds) results.forEach((name) => void queryClient.resetQueries({ queryKey: [name] }));
    shown.current = grounds;
  }, [results, grounds]);
}

/** Takes the models' results off the screen, and asks for them again, when what they were made from changes. */
export function useFreshResults(hanging: Hanging): void {
  const models = useAnswer("settings", undefined).data?.models;
  const areOff = useAnswer("habits", undefined).data?.models === "off";
  const waiting = useSignatures(({ waiting }) => waiting);
  useReset(CHANGES, groundsOf(hanging, new Map(waiting.map(({ study, status }) => [study, status]))));
  useReset(ALL_RESULTS, JSON.stringify([models, areOff]));
}
