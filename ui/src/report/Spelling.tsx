import { SpellCheck } from "lucide-react";
import { useAnswer } from "../api/queries";
import type { Misspelling } from "../api/types";
import { Link } from "../common/Link";
import { useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import { useCaret } from "./useCaret";

const MOST_LISTED = 3;

/** Matches any of the words where it stands whole. They have only letters. */
export function patternOf(slips: Misspelling[]): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}])(${slips.map(({ word }) => word).join("|")})(?![\\p{L}\\p{N}])`, "gu");
}

/** Edits the fields as typing would, so that the caret stays where it is. */
export function correct(slip: Misspelling): void {
  for (const field of document.querySelectorAll<HTMLTextAreaElement>(".report .marks + textarea")) {
    const found = [...field.value.matchAll(patternOf([slip]))].reverse();
    for (const { index } of found) field.setRangeText(slip.correction, index, index + slip.word.length, "preserve");
    if (found.length > 0) field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** All the slips of `text`, and those to mark: a word that is still being typed is not. */
export function useSpelling(text: string): { all: Misspelling[]; marked: Misspelling[] } {
  const known = useAnswer("misspellings", { text }, { keepLast: true }).data ?? [];
  const all = known.filter((slip) => patternOf([slip]).test(text));
  const caret = useCaret();
  const marked = all.filter(({ word }) => !caret?.field.value.endsWith(word, caret.end));
  const first = marked[0] ?? all[0];
  useShortcut("spelling", first && (() => correct(first)));
  return { all, marked };
}

export function Corrections({ slips }: { slips: Misspelling[] }) {
  if (slips.length === 0) return null;
  return (
    <p className="footnote corrections">
      <SpellCheck />
      {slips.slice(0, MOST_LISTED).map((slip, index) => (
        <span key={slip.word}>
          {slip.word} →{" "}
          <Link onClick={() => correct(slip)}>
            {slip.correction} {index === 0 && <KeyHint of="spelling" />}
          </Link>
        </span>
      ))}
    </p>
  );
}
