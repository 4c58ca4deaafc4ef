/** An addendum in progress is saved as it is typed, but is no part of the report until it is signed. */

import { create } from "zustand";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { CriticalResult, StudyId, UnsignedAddendum } from "../api/types";
import { attempt } from "../room";

/** What the reader has typed since the launch. Null: signed or discarded. */
const useTyped = create<Partial<Record<StudyId, UnsignedAddendum | null>>>(() => ({}));
const unsaved = new Map<StudyId, UnsignedAddendum | null>();
let saving = Promise.resolve();

function isBegun(addendum?: UnsignedAddendum | null): boolean {
  return Boolean(addendum?.text.trim() || addendum?.critical);
}

async function flush() {
  for (const [study, addendum] of unsaved) {
    await call("save_unsigned_addendum", { study, addendum: isBegun(addendum) ? addendum : null });
    if (unsaved.get(study) === addendum) unsaved.delete(study);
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
  return Object.values(useTyped.getState()).some(isBegun);
}

/** The text is null when there is none, and undefined until that is known. */
export function useAddendum(study: StudyId) {
  const stored = useAnswer("unsigned_addendum", { study }).data;
  const typed = useTyped((all) => all[study]);
  const addendum = typed === undefined ? stored : typed;
  const critical = addendum?.critical ?? null;
  function save(changed: UnsignedAddendum | null) {
    useTyped.setState({ [study]: changed });
    unsaved.set(study, changed);
    attempt(saveAddenda());
  }
  const write = (text: string | null) => save(text === null ? null : { text, critical });
  const tell = (critical: CriticalResult | null) => save({ text: addendum?.text ?? "", critical });
  return { text: addendum && addendum.text, critical, write, tell };
}
