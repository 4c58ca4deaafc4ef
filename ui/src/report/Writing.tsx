import { PhoneCall } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useStore } from "zustand";
import { useAnswer } from "../api/queries";
import type { Report, ReportContent, ReportText, Section, StandingItem } from "../api/types";
import { capitalised } from "../common/format";
import { KeyButton } from "../common/IconButton";
import { Link } from "../common/Link";
import { startAtEnd, useLooseText } from "../keys/caret";
import { useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import type { Hung } from "../useHung";
import { CriticalDialog, CriticalLine } from "./Critical";
import { Difference } from "./Difference";
import { Draft } from "./Draft";
import type { Editor } from "./editor";
import { Field } from "./Field";
import { PickList } from "./PickList";
import { SignDialog } from "./SignDialog";
import { Sections } from "./Signed";
import { Corrections, useSpelling } from "./Spelling";
import { Standing } from "./Standing";
import { nextPrompt, withPromptAnswered, withSentence, withText, type Place } from "./text";
import type { Drafting } from "./useDraft";
import { subjectOf, useSigning } from "./useSigning";
import { signedBy, Versions } from "./Versions";

interface Props {
  hung: Hung;
  draft: Drafting;
  editor: Editor;
  report: Report;
  content: ReportContent;
  /** Null while those of the prior on screen are not known. */
  standing: StandingItem[] | null;
}

/** The report while it can be changed, over the draft. */
export function Writing({ hung, draft, editor, report, content, standing }: Props) {
  const unsaved = useStore(editor.store, (state) => state.unsaved);
  const body = useRef<HTMLDivElement>(null);
  const [telling, setTelling] = useState(false);
  const { sign, isTrainee, asking, back } = useSigning(hung, editor);
  const spelling = useSpelling(`${content.text.findings}\n\n${content.text.impression}`);
  const element = (section: Section) => body.current?.querySelector<HTMLTextAreaElement>(`[name=${section}]`);

  const comparison = useAnswer("comparison_text", { study: editor.study, prior: hung.prior }).data;
  useEffect(() => {
    if (comparison !== undefined) editor.followComparison(comparison);
  }, [editor, comparison, content.text.comparison]);

  useLayoutEffect(() => startAtEnd(body.current?.querySelector<HTMLTextAreaElement>("[name=findings]")), []);
  useLooseText(editor.study, (text) =>
    editor.edit((before) => withText(before, { findings: withSentence(before.text.findings, text) }), { typed: true }),
  );

  function select({ section, start, end }: Place) {
    element(section)?.focus();
    element(section)?.setSelectionRange(start, end);
  }
  function selectWords(words: string, section: Section = "findings") {
    // The edit that wrote them has not been drawn yet.
    flushSync(() => editor.store.setState({}));
    const start = element(section)?.value.lastIndexOf(words) ?? -1;
    if (start >= 0) select({ section, start, end: start + words.length });
  }

  const prompt = nextPrompt(content.text);
  const end = content.text.findings.length;
  useShortcut("write", () => select(prompt ?? { section: "findings", start: end, end }));
  useShortcut("none", prompt && (() => editor.edit((before) => withPromptAnswered(before, "None."))));
  useShortcut("sign", () => sign("final"));
  useShortcut("signPreliminary", () => sign("preliminary"));

  const field = (name: keyof ReportText) => (
    <Field
      name={name}
      label={capitalised(name)}
      value={content.text[name]}
      slips={name === "findings" || name === "impression" ? spelling.marked : undefined}
      onChange={(value) => editor.edit((before) => withText(before, { [name]: value }), { typed: true })}
    />
  );
  const preliminary = report.signed.at(-1);
  return (
    <>
      <div className="body writing" ref={body}>
        <div className="scrolls">
          <div className="particulars">
            {field("indication")}
            {field("technique")}
            {field("comparison")}
          </div>
          {comparison !== undefined && comparison !== content.text.comparison && (
            <p className="footnote">
              On screen: {comparison}{" "}
              <Link onClick={() => editor.edit((before) => withText(before, { comparison }))}>Write this</Link>
            </p>
          )}
          {hung.beside && hung.prior !== null && standing && (
            <Standing prior={hung.beside.entry.study} items={standing} {...{ editor, content }} onEdit={selectWords} />
          )}
          {field("findings")}
        </div>
        <div className="pinned">
          <PickList>
            {prompt && (
              <p className="footnote">
                <KeyHint of="write" /> answers the prompt, and <KeyHint of="none" /> writes “None.”
              </p>
            )}
          </PickList>
          {field("impression")}
          <Corrections slips={spelling.marked} />
          <CriticalLine critical={content.critical} />
          {preliminary && (
            <div className="footnote">
              {signedBy(preliminary)}. <Versions report={report} unsigned={content.text} />
            </div>
          )}
        </div>
      </div>
      {draft.withheld?.reason !== "off" && <Draft drafting={draft} {...{ editor, content }} onEdit={selectWords} />}
      <footer>
        <KeyButton
          shortcut="critical"
          icon={PhoneCall}
          pressed={content.critical !== null}
          onClick={() => setTelling(true)}
        />
        <span className="saved quiet">{unsaved ? "Saving…" : editor.revision > 0 && "Saved"}</span>
        {!isTrainee && <button onClick={() => sign("preliminary")}>Preliminary</button>}
        <button className="primary" onClick={() => sign("final")}>
          {isTrainee ? "Sign as preliminary" : "Sign and next"} <KeyHint of="sign" />
        </button>
      </footer>
      {asking && !telling && (
        <SignDialog
          title={asking.stage === "final" ? "Before you sign" : "Before you sign as preliminary"}
          subject={subjectOf(hung)}
          found={asking.found}
          onSign={() => sign(asking.stage, asking.found)}
          onCritical={() => setTelling(true)}
          onFollowUp={(choice) => {
            const others = content.follow_ups?.filter(({ words }) => words !== choice.words) ?? [];
            editor.edit((before) => ({ ...before, follow_ups: [...others, choice] }));
            sign(asking.stage, null);
          }}
          slips={spelling.all}
          onCorrected={() => sign(asking.stage, null)}
          onClose={back}
        >
          {preliminary ? (
            <Difference before={preliminary.content.text} after={content.text} />
          ) : (
            <Sections text={content.text} />
          )}
        </SignDialog>
      )}
      {telling && (
        <CriticalDialog
          // The call that a preliminary report records is signed, so this is another.
          critical={content.critical?.at === preliminary?.content.critical?.at ? null : content.critical}
          onChange={(critical) => {
            editor.edit((before) => ({ ...before, critical }));
            if (asking) sign(asking.stage, null);
          }}
          onClose={() => setTelling(false)}
        />
      )}
    </>
  );
}
