import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { promptIn, selectPrompt, typeInto } from "../keys/caret";
import { caretNow, useCaret, type Caret } from "./useCaret";

/** A prompt such as `[left|right]`, or the choice that has just replaced it. */
interface List {
  field: HTMLTextAreaElement;
  start: number;
  /** What stands there now. */
  words: string;
  choices: string[];
}

function listAt(caret: Caret | undefined, tried: List | undefined): List | undefined {
  if (!caret) return undefined;
  const { field, start, end } = caret;
  if (tried?.field === field && tried.start === start && field.value.slice(start, end) === tried.words) return tried;
  const prompt = promptIn(field.value, field.value.lastIndexOf("[", start === end ? start - 1 : start));
  if (!prompt || prompt.start >= end || prompt.end <= start || prompt.end < end) return undefined;
  const words = field.value.slice(prompt.start, prompt.end);
  const choices = new Set(
    words
      .slice(1, -1)
      .split("|")
      .map((choice) => choice.trim()),
  );
  return choices.size > 1 ? { field, start: prompt.start, words, choices: [...choices].filter(Boolean) } : undefined;
}

/**
 * The choices of the prompt at the caret, or else `children`. The arrow keys try them in the text, and Tab moves on.
 * Enter picks nothing, since dictation sends it.
 */
export function PickList({ children }: { children: ReactNode }) {
  const [tried, setTried] = useState<List>();
  const list = listAt(useCaret(), tried);

  function write(list: List, words: string) {
    const { field, start } = list;
    field.focus();
    field.setSelectionRange(start, start + list.words.length);
    typeInto(field, words);
    field.setSelectionRange(start, start + words.length);
    setTried({ ...list, words });
  }
  function pick(list: List, words: string) {
    write(list, words);
    if (!selectPrompt(list.field, list.field.selectionEnd)) list.field.selectionStart = list.field.selectionEnd;
  }
  const step = useEffectEvent((event: KeyboardEvent) => {
    const [list, way] = [listAt(caretNow(), tried), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!list || !way || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // A caret that merely passes through a prompt must not answer it.
    if (list.field.selectionEnd - list.field.selectionStart !== list.words.length) return;
    event.preventDefault();
    const at = list.choices.indexOf(list.words);
    write(list, list.choices.at((at < 0 ? Math.min(way, 0) : at + way) % list.choices.length) ?? "");
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => step(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);

  if (!list) return children;
  // The field keeps the focus, and with it the selection that a click answers.
  return (
    <div className="pick-list" role="group" aria-label="Choices" onMouseDown={(event) => event.preventDefault()}>
      {list.choices.map((words) => (
        <button key={words} aria-pressed={words === list.words} onClick={() => pick(list, words)}>
          {words}
        </button>
      ))}
      <span className="footnote">
        <kbd>↓</kbd> picks, <kbd>Tab</kbd> moves on
      </span>
    </div>
  );
}
