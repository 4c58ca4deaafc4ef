import { Check, CheckCheck, History, Pencil, RefreshCw, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { ReportContent, Review, Section } from "../api/types";
import { count } from "../common/format";
import { IconButton, KeyButton } from "../common/IconButton";
import { Link } from "../common/Link";
import { ModelState } from "../common/ModelState";
import { Note } from "../common/Note";
import { comparisonSummary, draftSummary, useDraftScores, useModel } from "../common/scores";
import { holdKeys, useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import { attempt, useRoom } from "../room";
import { ModelLink } from "../settings/ModelCard";
import { light, lighting } from "../viewer/tools";
import type { Editor } from "./editor";
import { pendingOf, SECTIONS, type Pending } from "./text";
import type { Drafting } from "./useDraft";

/** How long a place stays lit once the keys have moved to its sentence. */
const GLANCE_MS = 2000;
const SURE = 0.85;

function historyRead(studies: number, reportAlone = false): string {
  if (studies === 0) return "alone";
  return reportAlone ? "and the report of an earlier one" : `and ${count(studies, "earlier one")}`;
}

interface Props {
  drafting: Drafting;
  editor: Editor;
  content: ReportContent;
  /** Selects these words in that section. */
  onEdit: (words: string, section: Section) => void;
}

/** What is left of the draft, as a report reads. It has a place of its own, so that nothing moves when it arrives. */
export function Draft({ drafting, editor, content, onEdit }: Props) {
  const draft = drafting.query.data;
  const { starter, published } = useModel(draft?.model) ?? {};
  const scores = useDraftScores(draft?.model);
  const [cursor, setCursor] = useState(0);
  const glance = useGlance();
  const pending = pendingOf(draft, content);
  const chosen = pending.find(({ index }) => index >= cursor) ?? pending[0];
  const inBulk = pending.filter((sentence) => !sentence.accept_singly);

  function review(review: Review, then?: () => void) {
    if (draft) attempt(holdKeys(editor.review(draft.id, review).then(then)));
  }
  const accept = () => chosen && review({ accept: chosen.index });
  const edit = () => chosen && review({ edit: chosen.index }, () => onEdit(chosen.text, chosen.section));
  const drop = () => chosen && review({ drop: chosen.index });
  const acceptAll = () => inBulk.length > 0 && review("accept_all", () => setCursor(0));
  useShortcut("acceptAll", acceptAll);
  useShortcut("scores", draft && (() => useRoom.setState({ modelCard: draft.model })));
  useShortcut("moveInDraft", (place) => {
    const sentence = chosen && (pending[pending.indexOf(chosen) + (place === 0 ? -1 : 1)] ?? chosen);
    if (sentence) setCursor(sentence.index);
    glance(sentence);
  });

  const record = published
    ? "Its scores were not measured here."
    : [draftSummary(scores), comparisonSummary(scores)].join(" ");
  return (
    <section
      className="draft-bar"
      aria-label="Draft"
      data-spent={draft && pending.length < Math.max(draft.sentences.length, 1)}
    >
      <header>
        <h3>Draft</h3>
        <IconButton
          icon={History}
          label="Draft from the history too"
          pressed={!drafting.withoutHistory}
          onClick={drafting.toggleHistory}
        />
        <IconButton icon={RefreshCw} label="Draft again" onClick={drafting.again} />
        <span className="spacer" />
        <KeyButton shortcut="accept" icon={Check} disabled={!chosen} onClick={accept} />
        <KeyButton shortcut="edit" icon={Pencil} disabled={!chosen} onClick={edit} />
        <KeyButton shortcut="drop" icon={X} disabled={!chosen} onClick={drop} />
        <button
          disabled={inBulk.length === 0}
          title={
            inBulk.length < pending.length
              ? "Sentences that reassure, or that the image models dispute, are left for you to accept one by one."
              : undefined
          }
          onClick={acceptAll}
        >
          <CheckCheck /> Accept all <KeyHint of="acceptAll" />
        </button>
      </header>
      <div className="scrolls" tabIndex={0}>
        {drafting.stale && (
          <Note kind="warning">
            The patient’s history has changed since this draft. <Link onClick={drafting.again}>Draft again</Link>
          </Note>
        )}
        <ModelState
          query={drafting.query}
          withheld={drafting.withheld}
          said={drafting.warnedAlready}
          doing="Drafting. You can write meanwhile."
          forceLabel="Draft anyway"
          onForce={drafting.force}
        />
        <div className="draft">
          {SECTIONS.map((section) => {
            const sentences = pending.filter((sentence) => sentence.section === section);
            return (
              sentences.length > 0 && (
                <p key={section}>
                  {section === "impression" && <strong>Impression: </strong>}
                  {sentences.map((sentence) => (
                    <Sentence
                      key={sentence.index}
                      sentence={sentence}
                      chosen={sentence === chosen}
                      onChoose={() => setCursor(sentence.index)}
                    />
                  ))}
                </p>
              )
            );
          })}
        </div>
        {draft && pending.length === 0 && (
          <p className="quiet">
            {draft.sentences.length > 0
              ? "You have reviewed every sentence."
              : "The models can neither state nor rule out a finding on this film."}
          </p>
        )}
      </div>
      {draft && (
        <p
          className="footnote origin"
          title={`Drafted from this study ${historyRead(draft.history.length, published)}. ${record}`}
        >
          <ModelLink name={draft.model} /> {starter ? "is a starter model, and may" : "may"} miss findings.
        </p>
      )}
    </section>
  );
}

/** Lights a sentence's place for a moment. */
function useGlance() {
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (sentence: Pending | undefined) => {
    clearTimeout(timer.current);
    light(sentence);
    timer.current = window.setTimeout(() => light(), GLANCE_MS);
  };
}

/** The model's own confidence in this sentence, on this film. */
function sureness({ confidence, unsure, objections }: Pending): string {
  if (objections.length > 0) return "disputed";
  if (unsure) return "unsure";
  return confidence >= SURE ? "sure" : confidence >= 0.5 ? "fairly sure" : "less sure";
}

interface SentenceProps {
  sentence: Pending;
  /** The keys and the buttons act on it. */
  chosen: boolean;
  onChoose: () => void;
}

function Sentence({ sentence, chosen, onChoose }: SentenceProps) {
  const { text, unsure, objections, accept_singly: singly } = sentence;
  const element = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    if (chosen) element.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  // A sentence that is accepted goes from under the pointer without the pointer leaving it.
  useEffect(() => () => light(), []);
  const isDoubted = unsure || objections.length > 0;
  const statesFinding = sentence.finding !== null && sentence.section === "findings";
  return (
    <>
      <span
        ref={element}
        className="words"
        aria-current={chosen}
        data-unsure={isDoubted}
        data-singly={singly}
        onClick={onChoose}
        {...lighting(sentence)}
      >
        {text}
      </span>
      {(statesFinding || isDoubted || chosen) && (
        <>
          &nbsp;
          <small className="sureness" data-doubted={isDoubted}>
            {sureness(sentence)}
          </small>
        </>
      )}{" "}
    </>
  );
}
