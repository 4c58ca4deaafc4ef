import { create } from "zustand";
import { call } from "./api/commands";
import type { StudyId } from "./api/types";

export type SettingsTab =
  "General" | "Readers" | "Models" | "Templates" | "Macros" | "PACS" | "HL7" | "Patients" | "Audit log";

export const NOT_SIGNED = "NOT signed";

interface Room {
  study: StudyId | null;
  worklistShown: boolean;
  /** The window that the films have for themselves. */
  filmsWindow: Window | null;
  settingsTab: SettingsTab | null;
  /** While the search of the PACS is open: the name or number that it began with. */
  pacsSearch: string | null;
  /** The name of the model whose card is open. */
  modelCard: string | null;
  notice: { text: string; failed: boolean } | null;
}

export const useRoom = create<Room>(() => ({
  study: null,
  worklistShown: true,
  filmsWindow: null,
  settingsTab: null,
  pacsSearch: null,
  modelCard: null,
  notice: null,
}));

/** The window that the films are in, whose monitor may have other pixels than the report's. */
export function filmsView(): typeof globalThis {
  return (useRoom.getState().filmsWindow ?? window) as typeof window;
}

/** News of a signature that failed is never wiped out by other news. */
export function announce(text: string): void {
  useRoom.setState(({ notice }) => (notice?.text.startsWith(NOT_SIGNED) ? {} : { notice: { text, failed: false } }));
}

/** It stays until it is dismissed, or other news comes. */
export function warn(text: string): void {
  useRoom.setState(({ notice }) => (notice?.text.startsWith(NOT_SIGNED) ? {} : { notice: { text, failed: true } }));
}

/** Runs something the reader asked for, and tells them if it fails. */
export function attempt(action: Promise<unknown>): void {
  action.catch((error: unknown) => {
    useRoom.setState({ notice: { text: error instanceof Error ? error.message : String(error), failed: true } });
  });
}

/** The worklist folds away, unless the films have a window of their own. */
export function openStudy(study: StudyId | null): void {
  const { study: previous, filmsWindow } = useRoom.getState();
  if (previous !== null && study !== previous) attempt(call("cancel_jobs", { study: previous }));
  if (study !== null && study !== previous) attempt(call("open_study", { study }));
  useRoom.setState({ study, worklistShown: study === null || filmsWindow !== null });
}

export async function openNextUnread(): Promise<void> {
  const next = await call("next_unread", { after: useRoom.getState().study });
  if (next === null) announce("There is no other unread study.");
  else openStudy(next);
}
