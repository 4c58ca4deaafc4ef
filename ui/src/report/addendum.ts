/** An addendum in progress is saved as it is typed, but is no part of the report until it is signed. */

import { create } from "zustand";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { CriticalResult, StudyId } from "../api/types";
import { attempt } from "../room";

/** What the reader has typed since the launch. Null: signed or discarded. */
const useTyped = create<Partial<Record<StudyId, string | null>>>(() => ({}));
const useTold = create<Partial<Record<StudyId, CriticalResult | null>>>(() => ({}));
const unsaved = new Map<StudyId, string | null>();
let saving = Promise.resolve();

async function flush() {
  for (const [study, text] of unsaved) {
    await call("save_unsigned_addendum", { study, text: text?.trim() ? text : null });
    if (unsaved.get(study) === text) unsaved.delete(study);
  }
}

/** Resolves when the archive holds what has been typed. */
export function saveAddenda(): Promise<void> {
  return (saving = saving.then(flush, flush));
}

/** For studies that are gone. */
export function discardAddenda(studies: StudyId[]): void {
  for (const study of studies) {
    useTyped.setState({ [study]: undefined });
    unsaved.delete(study);
  }
}

export function hasTypedAddendum(): boolean {
  return Object.values(useTyped.getState()).some((text) => text?.trim());
}

/** The text is null when there is none, and undefined until that is known. */
export function useAddendum(study: StudyId) {
  const stored = useAnswer("unsigned_addendum", { study }).data;
  const typed = useTyped((all) => all[study]);
  const critical = useTold((all) => all[study]) ?? null;
  const tell = (critical: CriticalResult | null) => useTold.setState({ [study]: critical });
  function write(text: string | null) {
    useTyped.setState({ [study]: text });
    if (text === null) tell(null);
    unsaved.set(study, text);
    attempt(saveAddenda());
  }
  return { text: typed === undefined ? stored : typed, critical, write, tell };
}
