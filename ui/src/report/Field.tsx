import { useEffect, useRef } from "react";
import type { Misspelling } from "../api/types";
import { rememberField } from "../keys/caret";
import { patternOf } from "./Spelling";
import { withSentence } from "./text";
import { useCaret } from "./useCaret";

interface Props {
  name: string;
  label: string;
  value: string;
  /** The words to underline, in a field whose spelling is checked. */
  slips?: Misspelling[];
  onChange: (value: string) => void;
}

/** A plain text area, which dictation software can write into. A hidden copy of the text gives it its height. */
export function Field({ name, label, value, slips, onChange }: Props) {
  const typed = useRef<string>(undefined);
  const caret = useCaret();
  const caretAt = caret?.field.name === name ? caret.end : undefined;
  const caretLine = useRef<HTMLElement>(null);
  // A web view follows the caret while one types, but not when Tab takes it to a prompt.
  useEffect(() => {
    caretLine.current?.scrollIntoView({ block: "nearest" });
  }, [caretAt]);

  /** The first word after a sentence or a prompt that the reader did not just type starts a sentence of its own. */
  function type(text: string, composing: boolean) {
    // Rewriting the field would break off an input method's word.
    const added = !composing && text.startsWith(value) ? text.slice(value.length) : "";
    const starts = value !== typed.current && /[\].!?]$/.test(value) && /^[\p{L}\p{N}]/u.test(added);
    typed.current = starts ? withSentence(value, added) : text;
    onChange(typed.current);
  }

  return (
    <label className={`section ${name}`}>
      <span>{label}</span>
      <span className="growing" data-text={value}>
        {caretAt !== undefined && (
          <span className="up-to-caret" aria-hidden>
            {value.slice(0, caretAt)}
            <i ref={caretLine}>{"\u200b"}</i>
          </span>
        )}
        {slips && (
          <span className="marks" aria-hidden>
            {slips.length > 0 &&
              value.split(patternOf(slips)).map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}
          </span>
        )}
        <textarea
          spellCheck={false}
          name={name}
          rows={1}
          value={value}
          onChange={({ target, nativeEvent }) => type(target.value, (nativeEvent as InputEvent).isComposing)}
          onFocus={({ target }) => rememberField(target)}
        />
      </span>
    </label>
  );
}
