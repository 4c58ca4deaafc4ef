import { FileOutput, GitCompareArrows, Images, Redo2, Undo2 } from "lucide-react";
import { useEffect, useLayoutEffect, useState } from "react";
import { useStore } from "zustand";
import { failedWith } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Macro, Report } from "../api/types";
import type { Change } from "../change/useChange";
import { isSigned } from "../common/format";
import { IconButton, KeyButton } from "../common/IconButton";
import { Link } from "../common/Link";
import { Problem } from "../common/Note";
import { StatusBadge } from "../common/StatusBadge";
import { leaveField, useShortcut } from "../keys/keyboard";
import { announce, attempt } from "../room";
import { useIsSigning } from "../signatures";
import type { Hung } from "../useHung";
import type { Editor } from "./editor";
import { ExportDialog } from "./ExportDialog";
import { KeyImagesDialog } from "./KeyImagesDialog";
import { insertMacro, useMacros } from "./macros";
import { discardPages, printReport } from "./print";
import { PriorReport } from "./PriorReport";
import { Signed, Signing } from "./Signed";
import { withTemplate } from "./text";
import type { Drafting } from "./useDraft";
import { subjectOf } from "./useSigning";
import { useStanding } from "./useStanding";
import { Writing } from "./Writing";

interface Props {
  hung: Hung;
  draft: Drafting;
  change: Change;
  editor: Editor;
}

export function ReportPanel({ hung, draft, change, editor }: Props) {
  const { data: report, error } = useAnswer("report", { study: editor.study });
  // What a colleague has signed comes as a change of the report. A server that is down is told of at signing.
  useAnswer("fetch_reports", { study: editor.study });
  const { content, past, future, unsaved } = useStore(editor.store);
  const [priorShown, setPriorShown] = useState(false);
  const [exporting, setExporting] = useState(false);
  const [choosing, setChoosing] = useState(false);
  const signing = useIsSigning(editor.study);
  const macros = useMacros();
  const standing = useStanding(hung, content);
  useLayoutEffect(() => {
    if (report) editor.receive(report);
  }, [editor, report]);
  useEffect(() => discardPages, []);
  useShortcut("print", () => attempt(printReport(editor.study)));

  // Text that could not be saved stays on screen, even if the report has been signed elsewhere meanwhile.
  const signed = report && isSigned(report.status) && !unsaved;
  const priorReport = priorShown && hung.beside && content && (
    <PriorReport study={hung.beside.entry.study} against={content.text} />
  );
  return (
    <section className="panel report" aria-label="Report">
      <header>
        <h2>Report</h2>
        {report && <StatusBadge status={report.status} />}
        <span className="spacer" />
        {!signed && !signing && (
          <>
            <TemplateMenu {...{ editor, macros }} />
            <KeyButton shortcut="undo" icon={Undo2} disabled={past.length === 0} onClick={() => editor.undo()} />
            <KeyButton shortcut="redo" icon={Redo2} disabled={future.length === 0} onClick={() => editor.redo()} />
            <KeyButton shortcut="keyImages" icon={Images} disabled={!content} onClick={() => setChoosing(true)} />
          </>
        )}
        <KeyButton
          shortcut="priorReport"
          icon={GitCompareArrows}
          pressed={priorShown}
          disabled={!hung.beside}
          onClick={() => setPriorShown(!priorShown)}
        />
        <IconButton icon={FileOutput} label="Export or print" disabled={!report} onClick={() => setExporting(true)} />
      </header>
      {exporting && report && <ExportDialog {...{ hung, report, change }} onClose={() => setExporting(false)} />}
      {choosing && content && <KeyImagesDialog {...{ editor, content }} onClose={() => setChoosing(false)} />}
      <Problem error={error} />
      {report && <SaveProblem editor={editor} report={report} />}
      {priorReport}
      {signing ? (
        content && <Signing study={editor.study} text={content.text} />
      ) : signed ? (
        <Signed report={report} subject={subjectOf(hung)} />
      ) : (
        report &&
        content &&
        standing !== undefined && <Writing {...{ hung, draft, editor, report, content, standing }} />
      )}
    </section>
  );
}

function TemplateMenu({ editor, macros }: { editor: Editor; macros: Macro[] }) {
  const templates = useAnswer("templates", undefined).data ?? [];
  const insert = (index: number) => {
    const [template, macro] = [templates[index], macros[index - templates.length]];
    if (template) editor.edit((content) => withTemplate(content, template, templates));
    leaveField();
    if (macro) insertMacro(macro);
  };
  useShortcut("normal", () => {
    const normal = templates.findIndex(({ name }) => /^normal/i.test(name));
    if (normal >= 0) insert(normal);
    else announce("No template’s name begins with “Normal”. Make one in Settings.");
  });
  const option = ({ name }: { name: string }, index: number) => (
    <option key={index} value={index}>
      {name}
    </option>
  );
  return (
    <select aria-label="Insert a template or a macro" value="" onChange={({ target }) => insert(Number(target.value))}>
      <option value="">Insert</option>
      {templates.map(option)}
      {macros.length > 0 && (
        <optgroup label="Macros">{macros.map((macro, index) => option(macro, templates.length + index))}</optgroup>
      )}
    </select>
  );
}

function SaveProblem({ editor, report }: { editor: Editor; report: Report }) {
  const error = useStore(editor.store, (state) => state.error);
  const conflict = failedWith(error, "conflict");
  return (
    <Problem error={error}>
      {!isSigned(report.status) && (
        <Link onClick={() => attempt(conflict ? editor.overwrite() : editor.save())}>
          {conflict ? "Keep my text" : "Save again"}
        </Link>
      )}{" "}
      {(conflict || isSigned(report.status)) && (
        <Link onClick={() => attempt(editor.revert())}>Discard my text and show the stored one</Link>
      )}
    </Problem>
  );
}
