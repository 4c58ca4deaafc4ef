import { useEffect, useRef } from "react";
import { queryClient } from "../api/queries";
import type { CommandName } from "../api/commands";
import type { Hanging } from "../api/types";
import { isSigned } from "../common/format";

const RESULTS: CommandName[] = ["compare", "caption", "courses", "trace_courses"];

/** What the models read of a patient: each study's image and place in time, and the signed reports of the others. */
function groundsOf({ study: open, patient, timeline }: Hanging): string {
  const studies = timeline.map(({ study: { id, date, time, sequence, status }, images }) => {
    const reported = id !== open && (isSigned(status) || status === "preliminary") && status;
    return [id, date, time, sequence, images[0]?.id, reported];
  });
  return JSON.stringify([patient.id, patient.conflicted, studies]);
}

/** Takes comparisons and courses off the screen, and asks for them again, when what they were made from changes. */
export function useFreshResults(hanging: Hanging): void {
  const grounds = groundsOf(hanging);
  const shown = useRef(grounds);
  useEffect(() => {
    if (shown.current !== grounds) RESULTS.forEach((name) => void queryClient.resetQueries({ queryKey: [name] }));
    shown.current = grounds;
  }, [grounds]);
}
