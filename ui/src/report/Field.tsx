import { useRef, type KeyboardEvent } from "react";
import { rememberField } from "./caret";
import { promptIn, withSentence } from "./text";

interface Props {
  name: string;
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** Selects the first `[prompt]` from `from` on, so that the next words replace it. */
export function selectPrompt(field: HTMLTextAreaElement, from: number): boolean {
  const prompt = promptIn(field.value, from);
  if (prompt) field.setSelectionRange(prompt.start, prompt.end);
  return prompt !== undefined;
}

/** A plain text area, which dictation software can write into. A hidden copy of the text gives it its height. */
export function Field({ name, label, value, onChange }: Props) {
  const typed = useRef<string>(undefined);

  /** The first word after a sentence or a prompt that the reader did not just type starts a sentence of its own. */
  function type(text: string) {
    const added = text.startsWith(value) ? text.slice(value.length) : "";
    const starts = value !== typed.current && /[\].!?]$/.test(value) && /^[\p{L}\p{N}]/u.test(added);
    typed.current = starts ? withSentence(value, added) : text;
    onChange(typed.current);
  }

  /** To the next prompt, or else the end of the next field. Left to itself, WebKit would go to that field's start. */
  function tabOn(event: KeyboardEvent<HTMLTextAreaElement>) {
    const { key, shiftKey, currentTarget: field } = event;
    if (key !== "Tab" || shiftKey) return;
    if (selectPrompt(field, field.selectionEnd)) {
      event.preventDefault();
      return;
    }
    const next = field.closest("label")?.nextElementSibling?.querySelector("textarea");
    if (!next) return;
    event.preventDefault();
    next.focus();
    if (!selectPrompt(next, 0)) next.setSelectionRange(next.value.length, next.value.length);
  }

  return (
    <label className={`section ${name}`}>
      <span>{label}</span>
      <span className="growing" data-text={value}>
        <textarea
          name={name}
          rows={1}
          value={value}
          onChange={({ target }) => type(target.value)}
          onFocus={({ target }) => rememberField(target)}
          onKeyDown={tabOn}
        />
      </span>
    </label>
  );
}
