import { useState } from "react";
import { queryClient, useAnswer } from "../api/queries";
import type { Study, Warning } from "../api/types";
import { isSigned } from "../common/format";
import type { Withheld } from "../common/ModelState";

export const USUAL_DRAFT = { model: null, no_history: false, force: false };

/** The study's draft, which starts unasked unless the report is signed. */
export function useDraft({ id: study, status }: Study, warnedAlready: Warning[] | undefined, withheld?: Withheld) {
  const [options, setOptions] = useState(USUAL_DRAFT);
  const query = useAnswer("draft", isSigned(status) || withheld ? null : { study, options });
  const latest = useAnswer("latest_draft", { study }).data;
  const stale = useAnswer("is_stale", query.data ? { draft: query.data.id } : null).data ?? false;
  return {
    query,
    warnedAlready,
    withheld,
    /** The earlier studies it read. */
    history: (isSigned(status) ? latest : query.data)?.history ?? [],
    stale,
    withoutHistory: options.no_history,
    force: () => setOptions({ ...options, force: true }),
    toggleHistory: () => setOptions({ ...options, no_history: !options.no_history }),
    again: () => void queryClient.resetQueries({ queryKey: ["draft"] }),
  };
}

export type Drafting = ReturnType<typeof useDraft>;
