import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { ReportContent, StandingItem, StudyId } from "../api/types";
import { isSigned } from "../common/format";
import type { Hung } from "../useHung";

export function standingArgs({ prior }: Pick<Hung, "prior">, { text }: ReportContent) {
  return prior === null ? null : { prior, today: `${text.findings}\n\n${text.impression}` };
}

/** Undefined until it is first known, so that the list does not push the text down when it comes. */
export function useStanding(hung: Hung, content: ReportContent | null): StandingItem[] | null | undefined {
  const { prior, current } = hung;
  const wanted = prior !== null && !isSigned(current.entry.study.status);
  const { data, isError } = useAnswer("standing_items", wanted && content ? standingArgs(hung, content) : null);
  const [known, setKnown] = useState<{ prior: StudyId | null; items?: StandingItem[] }>();
  if (data ? known?.items !== data : (!wanted || isError) && !known) setKnown({ prior, items: data });
  // While the next answer is on its way the last one stands, but never under another prior's name.
  return known && ((known.prior === prior && known.items) || null);
}
