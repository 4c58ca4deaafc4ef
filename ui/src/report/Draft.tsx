import { Check, CheckCheck, History, Pencil, RefreshCw, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { useAnswer } from "../api/queries";
import type { Evaluation, ReviewOutcome } from "../api/types";
import { count } from "../common/format";
import { IconButton } from "../common/IconButton";
import { ModelState } from "../common/ModelState";
import { Note } from "../common/Note";
import { ModelLink } from "../settings/ModelCard";
import { claimRecord, comparisonSummary, draftSummary, isPlanned, useModel, useRealScores } from "../settings/scores";
import { light, lighting } from "../viewer/tools";
import type { Pending } from "./text";
import type { Drafting } from "./useDraft";

/** How long a place stays lit once the keys have moved to its sentence. */
const GLANCE_MS = 2000;

function historyRead(studies: number, reportAlone = false): string {
  if (studies === 0) return "alone";
  return reportAlone ? "and the report of an earlier one" : `and ${count(studies, "earlier one")}`;
}

export function DraftBar({
  drafting,
  pending,
  onAcceptAll,
}: {
  drafting: Drafting;
  pending: number;
  onAcceptAll?: () => void;
}) {
  const draft = drafting.query.data;
  const { starter, published } = useModel(draft?.model) ?? {};
  const scores = useRealScores(draft?.model);
  return (
    <section className="draft-bar" aria-label="Draft">
      {draft && (
        <>
          <div>
            <ModelLink name={draft.model} />
            <span className="spacer" />
            <IconButton
              icon={History}
              label="Draft from the history too"
              pressed={!drafting.withoutHistory}
              onClick={drafting.toggleHistory}
            />
            <IconButton icon={RefreshCw} label="Draft again" onClick={drafting.again} />
            <button disabled={!onAcceptAll} onClick={onAcceptAll}>
              <CheckCheck /> Accept all <kbd>A</kbd>
            </button>
          </div>
          <p className="footnote">
            Drafted from this study {historyRead(draft.history.length, published)}
            {pending === 0 && ", all reviewed"}.{" "}
            <strong>{starter ? "A starter model" : "A draft"} rules nothing out.</strong>{" "}
            {published ? "Its scores were not measured here." : draftSummary(scores)}{" "}
            {draft.history.length > 0 && comparisonSummary(scores)}
          </p>
        </>
      )}
      {drafting.stale && (
        <Note kind="warning">
          The patient’s history has changed since this draft.{" "}
          <button className="link" onClick={drafting.again}>
            Draft again
          </button>
        </Note>
      )}
      <ModelState
        query={drafting.query}
        said={drafting.warnedAlready}
        doing="Drafting. You can write meanwhile."
        forceLabel="Draft anyway"
        onForce={drafting.force}
      />
    </section>
  );
}

interface Props {
  model: string | undefined;
  sentences: Pending[];
  /** The sentence that the keys act on. */
  chosen: Pending | undefined;
  onReview: (sentence: Pending, outcome: ReviewOutcome) => void;
}

export function DraftSentences({ model, sentences, chosen, onReview }: Props) {
  const scores = useRealScores(model);
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    // A draft that arrives must not scroll away the field that the reader is typing in.
    if (document.activeElement instanceof HTMLTextAreaElement) return;
    list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [chosen?.index]);
  useGlance(
    sentences.find((sentence) => sentence === chosen),
    chosen?.index,
  );
  if (sentences.length === 0) return null;

  return (
    <ul className="draft" aria-label="Draft sentences" ref={list}>
      {sentences.map((sentence) => (
        <li
          key={sentence.index}
          aria-current={sentence === chosen}
          data-singly={sentence.accept_singly}
          {...lighting(sentence.places)}
        >
          <p>
            <span className="words" data-unsure={sentence.unsure}>
              {sentence.text}
            </span>
            {sentence.unsure && (
              <small
                className="caution"
                title={`${sentence.places.length > 0 ? "The models give it" : "Its least likely word had"} a probability of ${sentence.confidence.toFixed(2)}`}
              >
                unsure
              </small>
            )}
            {scores && <ClaimRecords sentence={sentence.text} scores={scores} />}
          </p>
          <IconButton icon={Check} label="Accept" keyHint="Y" onClick={() => onReview(sentence, "accepted")} />
          <IconButton icon={Pencil} label="Edit" keyHint="E" onClick={() => onReview(sentence, "edited")} />
          <IconButton icon={X} label="Drop" keyHint="X" onClick={() => onReview(sentence, "dropped")} />
          {sentence === chosen && (
            <p className="footnote">
              <kbd>Y</kbd> accept <kbd>E</kbd> edit <kbd>X</kbd> drop
              {sentence.accept_singly && " · not part of Accept all"}
            </p>
          )}
        </li>
      ))}
    </ul>
  );
}

/** Lights the sentence that the keys have moved to, but not the one that a draft opens on. */
function useGlance(own: Pending | undefined, chosenIndex: number | undefined) {
  const last = useRef(chosenIndex);
  const glance = useEffectEvent(() => own && light(own.places));
  useEffect(() => {
    const moved = last.current !== undefined && last.current !== chosenIndex;
    last.current = chosenIndex;
    if (moved) glance();
    const timer = moved ? setTimeout(() => light(), GLANCE_MS) : undefined;
    return () => {
      clearTimeout(timer);
      light();
    };
  }, [chosenIndex]);
}

function ClaimRecords({ sentence, scores }: { sentence: string; scores: Evaluation }) {
  return useAnswer("claims", { sentence, planned: isPlanned(scores) }).data?.map((claim) => {
    const { brief, inFull } = claimRecord(scores, claim);
    return (
      <small key={claim.finding} className="record" title={inFull}>
        {brief}
      </small>
    );
  });
}
