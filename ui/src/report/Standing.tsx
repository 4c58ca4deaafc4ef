import { Check, Equal, Minus, Pencil } from "lucide-react";
import type { CarriedOutcome, ReportContent, StandingItem, Study } from "../api/types";
import { studyMoment } from "../common/format";
import { IconButton } from "../common/IconButton";
import { useKeyName } from "../keys/bindings";
import { useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import { useIsSigning } from "../signatures";
import type { Editor } from "./editor";
import { withCarried, withText } from "./text";

const NO_CHANGE = "No significant change since the prior radiograph.";

interface Props {
  prior: Study;
  items: StandingItem[];
  editor: Editor;
  content: ReportContent;
  /** Selects these words in the findings. */
  onEdit: (words: string) => void;
}

/** The prior report's devices and findings. Each key settles the first, which then gives its room to the text. */
export function Standing({ prior, items, editor, content, onEdit }: Props) {
  const isSettled = ({ words }: StandingItem) =>
    content.carried.some((each) => each.prior === prior.id && each.words === words);
  const open = items.filter((item) => !isSettled(item) && !item.mentioned);
  const [next] = open;
  const isSigning = useIsSigning(prior.id);

  function settle(item: StandingItem, outcome: CarriedOutcome) {
    editor.edit((before) => withCarried(before, prior.id, item, outcome));
    if (outcome === "edited") onEdit(item.restated.slice(0, -1));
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
          The {prior.status === "draft" && !isSigning ? "unsigned" : "prior"} report’s words, {studyMoment(prior)}
        </span>
        {next ? (
          <button className="link" onClick={allUnchanged}>
            All unchanged <KeyHint of="allUnchanged" />
          </button>
        ) : (
          <span>
            <Check /> All in your text
          </span>
        )}
      </header>
      <ul>
        {open.map((item) => {
          const button = (outcome: CarriedOutcome, icon: typeof Check, label: string) => (
            <IconButton {...{ icon, label }} keyHint={keys[outcome]} onClick={() => settle(item, outcome)} />
          );
          return (
            <li key={items.indexOf(item)} aria-current={item === next}>
              <q>{item.words}</q>
              {button("unchanged", Equal, "Unchanged")}
              {button("gone", Minus, item.is_device ? "Removed" : "Resolved")}
              {button("edited", Pencil, "Edit")}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
