import { useRef } from "react";
import { rememberField } from "../keys/caret";
import { withSentence } from "./text";

interface Props {
  name: string;
  label: string;
  value: string;
  onChange: (value: string) => void;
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
        />
      </span>
    </label>
  );
}
