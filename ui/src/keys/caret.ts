/** The place in the report where the next words go, wherever the focus is. */

import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import { PROMPT, type StudyId } from "../api/types";
import { announce, useRoom } from "../room";

let lastField: HTMLTextAreaElement | undefined;

/** Text that came while its study had no field: it was still opening, or it is signed. */
const useLoose = create<Partial<Record<StudyId, string>>>(() => ({}));

export function rememberField(field: HTMLTextAreaElement): void {
  lastField = field;
}

export function reportField(): HTMLTextAreaElement | undefined {
  const css = `.reading[data-study="${useRoom.getState().study}"] textarea`;
  const fields = Array.from(document.querySelectorAll<HTMLTextAreaElement>(css));
  const focused = fields.find((field) => field === document.activeElement);
  return (
    focused ?? fields.find((field) => field === lastField) ?? fields.find(({ name }) => /findings|addendum/.test(name))
  );
}

export function focusReport(): boolean {
  const field = reportField();
  field?.focus({ preventScroll: true });
  return field !== undefined;
}

/** For a field that has just appeared. A reader who is typing elsewhere keeps the focus. */
export function startAtEnd(field: HTMLTextAreaElement | null | undefined): void {
  field?.setSelectionRange(field.value.length, field.value.length);
  if (!document.activeElement?.matches("input, textarea") || !document.activeElement.clientWidth) focusReport();
}

export function promptIn(text: string, from = 0): { start: number; end: number } | undefined {
  const found = PROMPT.exec(text.slice(from));
  return found ? { start: from + found.index, end: from + found.index + found[0].length } : undefined;
}

/** Selects the first `[prompt]` from `from` on, so that the next words replace it. */
export function selectPrompt(field: HTMLTextAreaElement, from: number): boolean {
  const prompt = promptIn(field.value, from);
  if (prompt) field.setSelectionRange(prompt.start, prompt.end);
  return prompt !== undefined;
}

/** Moves to the next prompt, or else to the end of the next field, where WebKit would go to its start. */
export function tabOn(): boolean {
  const field = reportField();
  if (!field) return false;
  field.focus();
  if (selectPrompt(field, field.selectionEnd)) return true;
  const fields = Array.from(field.closest(".report")?.querySelectorAll("textarea") ?? []);
  const next = fields[fields.indexOf(field) + 1];
  if (!next) return false;
  rememberField(next);
  next.focus();
  if (!selectPrompt(next, 0)) next.setSelectionRange(next.value.length, next.value.length);
  return true;
}

/** Replaces a stretch of the field, by default the selection, as typing would. */
export function typeInto(field: HTMLTextAreaElement, text: string, start = field.selectionStart): void {
  field.setRangeText(text, start, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

export function dictate(text: string): void {
  const { study } = useRoom.getState();
  if (study === null) {
    if (text.trim()) announce("No study is open, so what you type goes nowhere.");
    return;
  }
  const [field, loose] = [reportField(), useLoose.getState()[study] ?? ""];
  if (field && !loose) {
    field.focus({ preventScroll: true });
    typeInto(field, text);
  } else {
    useLoose.setState({ [study]: (loose + text).trimStart() });
  }
}

/** Gives `take` any text that found no field, once there is a `take`. */
export function useLooseText(study: StudyId, take: ((text: string) => void) | false): void {
  const waits = useLoose((all) => Boolean(all[study])) && Boolean(take);
  const hand = useEffectEvent(() => {
    const text = useLoose.getState()[study];
    useLoose.setState({ [study]: undefined });
    if (text && take) take(text);
  });
  useEffect(() => {
    if (waits) hand();
  });
}
