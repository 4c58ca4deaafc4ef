import { diffWords } from "diff";
import type { ReportText } from "../api/types";
import { capitalised } from "../common/format";

/** Texts that differ in more words than this are shown one after the other: their diff would be slow and unreadable. */
const MOST_EDITS = 2000;

export const ALL_SECTIONS = ["indication", "technique", "comparison", "findings", "impression"] as const;

export function WordDiff({ before, after }: { before: string; after: string }) {
  const parts = diffWords(before, after, { maxEditLength: MOST_EDITS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.map(({ value, added, removed }, index) => {
    const Mark = added ? "ins" : removed ? "del" : "span";
    return <Mark key={index}>{value}</Mark>;
  });
}

/** A report's sections, with the words that differ from an earlier version. */
export function Difference({ before, after }: { before: ReportText; after: ReportText }) {
  return ALL_SECTIONS.map(
    (name) =>
      (before[name] + after[name]).trim() && (
        <div key={name} className={`section ${name}`}>
          <span>{capitalised(name)}</span>
          <p>
            <WordDiff before={before[name]} after={after[name]} />
          </p>
        </div>
      ),
  );
}
