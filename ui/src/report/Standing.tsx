import { Check, Equal, Minus, Pencil } from "lucide-react";
import type { CarriedOutcome, ReportContent, StandingItem, Study } from "../api/types";
import { studyMoment } from "../common/format";
import { IconButton } from "../common/IconButton";
import { useKeyName } from "../keys/bindings";
import { useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import type { Editor } from "./editor";
import { withCarried, withText } from "./text";

const NO_CHANGE = "No significant change since the prior radiograph.";
const OUTCOMES = { unchanged: "Unchanged", gone: "Gone", edited: "Edited" };

interface Props {
  prior: Study;
  items: StandingItem[];
  editor: Editor;
  content: ReportContent;
  /** Selects these words in the findings. */
  onEdit: (words: string) => void;
}

/** The prior report's devices and lasting findings. Each key settles the first that is still open. */
export function Standing({ prior, items, editor, content, onEdit }: Props) {
  const outcomeOf = ({ words }: StandingItem) =>
    content.carried.find((each) => each.prior === prior.id && each.words === words)?.outcome;
  const open = items.filter((item) => !outcomeOf(item) && !item.mentioned);
  const [next] = open;

  function settle(item: StandingItem, outcome: CarriedOutcome) {
    editor.edit((before) => withCarried(before, prior.id, item, outcome));
    if (outcome === "edited") onEdit(item.words);
  }
  function allUnchanged() {
    editor.edit((before) => {
      const settled = open.reduce((next, item) => withCarried(next, prior.id, item, "unchanged"), before);
      const isQuiet = !before.text.impression.trim() && before.carried.every(({ outcome }) => outcome === "unchanged");
      return isQuiet ? withText(settled, { impression: NO_CHANGE }) : settled;
    });
  }
  useShortcut("unchanged", next && (() => settle(next, "unchanged")));
  useShortcut("gone", next && (() => settle(next, "gone")));
  useShortcut("reword", next && (() => settle(next, "edited")));
  useShortcut("allUnchanged", allUnchanged);
  const keys = { unchanged: useKeyName("unchanged"), gone: useKeyName("gone"), edited: useKeyName("reword") };
  if (items.length === 0) return null;

  return (
    <section className="standing" aria-label="From the prior report">
      <header>
        <span>
          The {prior.status === "draft" ? "unsigned" : "prior"} report’s words, {studyMoment(prior)}
        </span>
        <button className="link" disabled={!next} onClick={allUnchanged}>
          All unchanged <KeyHint of="allUnchanged" />
        </button>
      </header>
      <ul>
        {items.map((item, index) => {
          const outcome = outcomeOf(item);
          const button = (outcome: CarriedOutcome, icon: typeof Check, label: string) => (
            <IconButton {...{ icon, label }} keyHint={keys[outcome]} onClick={() => settle(item, outcome)} />
          );
          return (
            <li key={index} aria-current={item === next}>
              <q>{item.words}</q>
              {open.includes(item) ? (
                <>
                  {button("unchanged", Equal, "Unchanged")}
                  {button("gone", Minus, item.is_device ? "Removed" : "Resolved")}
                  {button("edited", Pencil, "Edit")}
                </>
              ) : (
                <small>
                  <Check /> {outcome ? OUTCOMES[outcome] : "In your text"}
                </small>
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
