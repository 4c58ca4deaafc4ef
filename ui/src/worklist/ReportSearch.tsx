import { TextSearch } from "lucide-react";
import { useState } from "react";
import { createPortal } from "react-dom";
import { useAnswer } from "../api/queries";
import type { FoundReport } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Form } from "../common/Form";
import { patientName, studyMoment } from "../common/format";
import { KeyButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import { StatusBadge } from "../common/StatusBadge";
import { openStudy } from "../room";

const PAGE = 50;

interface Asked {
  words: string;
  offset: number;
}

/** The button above the worklist, and its dialog. The last search is kept, so that its reports can be opened in turn. */
export function ReportSearch() {
  const [open, setOpen] = useState(false);
  const [asked, ask] = useState<Asked>({ words: "", offset: 0 });
  return (
    <>
      <KeyButton shortcut="searchReports" icon={TextSearch} onClick={() => setOpen(true)} />
      {/* The worklist may be folded away. */}
      {open && createPortal(<Search {...{ asked, ask }} onClose={() => setOpen(false)} />, document.body)}
    </>
  );
}

function Search({ asked, ask, onClose }: { asked: Asked; ask: (asked: Asked) => void; onClose: () => void }) {
  const [words, setWords] = useState(asked.words);
  const query = { ...asked, limit: PAGE };
  const { data, error, isFetching } = useAnswer("search_reports", asked.words.trim() ? { query } : null);
  const turnTo = (offset: number) => ask({ ...asked, offset });
  return (
    <Dialog title="Search the reports" wide onClose={onClose}>
      <Form className="report-search" data-enter-submits onSubmit={() => ask({ words, offset: 0 })}>
        <div className="words">
          <input
            data-focus
            aria-label="Words of a report"
            placeholder="Words, or a “phrase in quotes”"
            spellCheck={false}
            value={words}
            onFocus={({ target }) => target.select()}
            onChange={({ target }) => setWords(target.value)}
          />
          <button className="primary">Search</button>
        </div>
        <DialogBody key={asked.offset}>
          <Problem error={error} />
          {!asked.words.trim() && (
            <p className="quiet">This finds the signed and imported reports that have every word, the newest first.</p>
          )}
          {isFetching && !data && <Note kind="busy">Searching</Note>}
          {data?.reports.length === 0 && <Note kind="info">No signed report has these words.</Note>}
          <ul>
            {data?.reports.map((found) => (
              <Found key={found.study.id} found={found} onOpened={onClose} />
            ))}
          </ul>
        </DialogBody>
        {(asked.offset > 0 || data?.more) && (
          <footer>
            <button type="button" disabled={asked.offset === 0} onClick={() => turnTo(asked.offset - PAGE)}>
              Newer
            </button>
            <button type="button" disabled={!data?.more} onClick={() => turnTo(asked.offset + PAGE)}>
              Older
            </button>
          </footer>
        )}
      </Form>
    </Dialog>
  );
}

function Found({ found: { patient, study, snippet }, onOpened }: { found: FoundReport; onOpened: () => void }) {
  function open() {
    openStudy(study.id);
    onOpened();
  }
  return (
    <li>
      <button type="button" onClick={open}>
        <bdi className="name">{patientName(patient)}</bdi>
        <span className="quiet">{patient.name !== null && patient.identifier}</span>
        <span className="when">{studyMoment(study)}</span>
        <StatusBadge status={study.status} />
        <span className="snippet">
          {snippet.map(({ text, is_match }, index) => (is_match ? <mark key={index}>{text}</mark> : text))}
        </span>
      </button>
    </li>
  );
}
