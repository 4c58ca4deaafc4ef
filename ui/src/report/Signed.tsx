import { Copy, Lock, PhoneCall, Plus, Printer, Undo2 } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Check, CriticalResult, Report, ReportText, StudyId } from "../api/types";
import { capitalised, localMoment } from "../common/format";
import { KeyButton } from "../common/IconButton";
import { startAtEnd, useLooseText } from "../keys/caret";
import { useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import { announce, attempt } from "../room";
import { signSoon, takeBack } from "../signatures";
import { saveAddenda, useAddendum } from "./addendum";
import { CriticalDialog, CriticalLine } from "./Critical";
import { ALL_SECTIONS } from "./Difference";
import { Field } from "./Field";
import { printReport } from "./print";
import { SignDialog } from "./SignDialog";
import { Corrections, useSpelling } from "./Spelling";
import { signedBy, Versions } from "./Versions";

export function Sections({ text }: { text: ReportText }) {
  return ALL_SECTIONS.map(
    (name) =>
      text[name].trim() && (
        <div key={name} className={`section ${name}`}>
          <span>{capitalised(name)}</span>
          <p>{text[name]}</p>
        </div>
      ),
  );
}

/** A report whose signature is waiting, and which therefore cannot be written in. */
export function Signing({ study, text }: { study: StudyId; text: ReportText }) {
  const addendum = useAddendum(study).text;
  return (
    <>
      <div className="body" tabIndex={0}>
        {addendum && <AddendumText text={addendum} />}
        <Sections text={text} />
      </div>
      <footer>
        <span className="saved quiet">This is about to be signed.</span>
        <button onClick={() => takeBack(study)}>
          <Undo2 /> Take back
        </button>
      </footer>
    </>
  );
}

function AddendumText({ text, signature }: { text: string; signature?: string }) {
  return (
    <div className="section addendum">
      <span>Addendum</span>
      <p>{text}</p>
      {signature && (
        <p className="footnote signature">
          <Lock /> {signature}
        </p>
      )}
    </div>
  );
}

async function copy(study: StudyId) {
  // WebKit grants the clipboard only during the click, so it is given the text as a promise.
  const text = call("export_report", { study }).then((report) => new Blob([report], { type: "text/plain" }));
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  announce("The report is on the clipboard.");
}

/** A final report under its addenda, the newest first. Whatever is typed here begins another. */
export function Signed({ report, subject }: { report: Report; subject: string }) {
  const { study, content, signed, addenda } = report;
  const isTrainee = useAnswer("staff", undefined).data?.is_trainee;
  const { text: addendum, critical, write, tell } = useAddendum(study);
  const [telling, setTelling] = useState(false);
  const [found, setFound] = useState<Check[]>();
  const body = useRef<HTMLDivElement>(null);
  const spelling = useSpelling(addendum ?? "");
  const isWriting = typeof addendum === "string";
  useLayoutEffect(() => startAtEnd(body.current?.querySelector("textarea")), [isWriting]);
  useLooseText(study, addendum !== undefined && !isTrainee && ((text) => write((addendum ?? "") + text)));

  function sign(text: string, acknowledged: boolean) {
    signSoon(study, `the addendum for ${subject}`, { addendum: { text, critical } }, async () => {
      await saveAddenda();
      await call("add_addendum", { study, text, critical, acknowledged });
      write(null);
    });
  }
  const written = () => body.current?.querySelector("textarea")?.value ?? "";
  const check = (critical: CriticalResult | null) => call("check_addendum", { study, text: written(), critical });
  const askAgain = (critical: CriticalResult | null) =>
    attempt(check(critical).then((now) => setFound((asked) => asked && now)));
  async function checkAndSign() {
    if (!addendum?.trim()) return;
    const found = await check(critical);
    if (written() !== addendum) return;
    if (found.length > 0) setFound(found);
    else sign(addendum, false);
  }
  function record(critical: CriticalResult | null) {
    tell(critical);
    if (found) askAgain(critical);
  }
  useShortcut("sign", () => attempt(checkAndSign()));

  return (
    <>
      <div className="body" tabIndex={0} ref={body}>
        {isWriting && (
          <>
            <Field
              name="addendum"
              label="Addendum, not yet signed"
              value={addendum}
              slips={spelling.marked}
              onChange={write}
            />
            <Corrections slips={spelling.marked} />
            <CriticalLine critical={critical} />
          </>
        )}
        {addenda.toReversed().map(({ text, author, at }, index) => (
          <AddendumText key={index} text={text} signature={`${author}, ${localMoment(at)}`} />
        ))}
        <Sections text={content.text} />
        <CriticalLine critical={content.critical} />
        {signed.map((version) => (
          <p key={version.stage + version.at} className="footnote signature">
            <Lock /> {signedBy(version)}
          </p>
        ))}
        {signed.length > 1 && (
          <div className="footnote">
            <Versions report={report} />
          </div>
        )}
      </div>
      <footer>
        {isWriting ? (
          <>
            <KeyButton
              shortcut="critical"
              icon={PhoneCall}
              pressed={critical !== null}
              onClick={() => setTelling(true)}
            />
            <span className="spacer" />
            <button onClick={() => write(null)}>Discard</button>
            <button className="primary" disabled={!addendum.trim()} onClick={() => attempt(checkAndSign())}>
              Sign the addendum <KeyHint of="sign" />
            </button>
          </>
        ) : (
          <>
            <button onClick={() => attempt(copy(study))}>
              <Copy /> Copy
            </button>
            <button onClick={() => attempt(printReport(study))}>
              <Printer /> Print
            </button>
            <span className="spacer" />
            <button disabled={addendum === undefined || isTrainee} onClick={() => write("")}>
              <Plus /> Addendum
            </button>
          </>
        )}
      </footer>
      {found && addendum && !telling && (
        <SignDialog
          title="Before you sign the addendum"
          subject={subject}
          found={found}
          onSign={() => sign(addendum, found.length > 0)}
          onCritical={() => setTelling(true)}
          slips={spelling.all}
          onCorrected={() => askAgain(critical)}
          onClose={() => setFound(undefined)}
        >
          <AddendumText text={addendum} />
        </SignDialog>
      )}
      {telling && <CriticalDialog critical={critical} onChange={record} onClose={() => setTelling(false)} />}
    </>
  );
}
