import { useEffect, useState } from "react";

export interface Caret {
  field: HTMLTextAreaElement;
  start: number;
  end: number;
}

/** Web views differ in which of these they send when the caret of a text area moves. */
const EVENTS = ["selectionchange", "select", "input", "keyup", "mouseup", "focusin"];

export function caretNow(): Caret | undefined {
  const field = document.activeElement;
  if (!(field instanceof HTMLTextAreaElement) || !field.matches(".report *")) return undefined;
  return { field, start: field.selectionStart, end: field.selectionEnd };
}

/** Where the caret last was in the report. */
export function useCaret(): Caret | undefined {
  const [caret, setCaret] = useState<Caret>();
  useEffect(() => {
    const listening = new AbortController();
    const follow = () => setCaret((last) => caretNow() ?? last);
    for (const name of EVENTS) document.addEventListener(name, follow, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return caret;
}
