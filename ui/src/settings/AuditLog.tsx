import { useState } from "react";
import { useAnswer } from "../api/queries";
import { DialogBody } from "../common/Dialog";
import { capitalised, localMoment } from "../common/format";
import { Problem } from "../common/Note";
import { Table } from "../common/Table";

const PAGE = 100;

export function AuditLog() {
  const [offset, setOffset] = useState(0);
  const { data: entries = [], error } = useAnswer("audit_log", { offset, limit: PAGE + 1 }, { keepLast: true });
  return (
    <>
      <DialogBody>
        <Problem error={error} />
        <Table columns={["When", "Who", "Did", "Patient ID", "Study"]}>
          {entries.slice(0, PAGE).map(({ at, actor, action, patient_identifier, study_uid, detail }, index) => (
            <tr key={index}>
              <td className="unbroken">{localMoment(at)}</td>
              <td>{actor}</td>
              <td className="unbroken">
                {[capitalised(action.replaceAll("_", " ")), detail].filter(Boolean).join(" ")}
              </td>
              <td>{patient_identifier}</td>
              <td className="quiet">{study_uid}</td>
            </tr>
          ))}
        </Table>
      </DialogBody>
      <footer>
        <button disabled={offset === 0} onClick={() => setOffset(offset - PAGE)}>
          Newer
        </button>
        <button disabled={entries.length <= PAGE} onClick={() => setOffset(offset + PAGE)}>
          Older
        </button>
      </footer>
    </>
  );
}
