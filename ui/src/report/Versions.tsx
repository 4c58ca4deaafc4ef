import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { Report, ReportText, SignedReport } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { capitalised, localMoment } from "../common/format";
import { Link } from "../common/Link";
import { Note } from "../common/Note";
import { CriticalLine } from "./Critical";
import { Difference } from "./Difference";

export function signedBy({ stage, author, signer, at, imported }: SignedReport): string {
  if (imported && stage === "final") return `Imported from ${author}, ${localMoment(at)}`;
  return `${capitalised(stage)} report signed by ${signer ?? author}, ${localMoment(at)}`;
}

/** Opens every signed version of a report, and after them the `unsigned` text. */
export function Versions({ report, unsigned }: { report: Report; unsigned?: ReportText }) {
  const [shown, setShown] = useState(false);
  return (
    <>
      <Link onClick={() => setShown(true)}>Show the changes</Link>
      {shown && <VersionsDialog {...{ report, unsigned }} onClose={() => setShown(false)} />}
    </>
  );
}

interface Props {
  report: Report;
  unsigned?: ReportText;
  onClose: () => void;
}

function VersionsDialog({ report: { study, signed }, unsigned, onClose }: Props) {
  const discrepancies = useAnswer("discrepancies", { study }).data;
  const [marked, setMarked] = useState(true);
  const versions = [
    ...signed.map((each) => ({ title: signedBy(each), text: each.content.text, call: each.content.critical })),
    ...(unsigned ? [{ title: "Your text, not yet signed", text: unsigned, call: null }] : []),
  ];
  return (
    <Dialog title="Versions of this report" wide onClose={onClose}>
      <DialogBody>
        {discrepancies?.map((discrepancy) => (
          <Note key={discrepancy} kind="warning">
            {discrepancy}
          </Note>
        ))}
        {versions
          .map(({ title, text, call }, index) => (
            <section key={index} className="preview version">
              <h3>{title}</h3>
              <Difference before={(marked && versions[index - 1]?.text) || text} after={text} />
              <CriticalLine critical={call} />
            </section>
          ))
          .toReversed()}
      </DialogBody>
      <footer>
        <label className="check">
          <input type="checkbox" checked={marked} onChange={({ target }) => setMarked(target.checked)} />
          Mark the words that each version changed
        </label>
      </footer>
    </Dialog>
  );
}
