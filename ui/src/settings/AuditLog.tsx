import { useState } from "react";
import { useAnswer } from "../api/queries";
import { DialogBody } from "../common/Dialog";
import { capitalised, localMoment } from "../common/format";
import { Problem } from "../common/Note";

const PAGE = 100;

export function AuditLog() {
  const [offset, setOffset] = useState(0);
  const { data: entries = [], error } = useAnswer("audit_log", { offset, limit: PAGE + 1 }, { keepLast: true });
  return (
    <>
      <DialogBody>
        <Problem error={error} />
        <table>
          <thead>
            <tr>
              <th>When</th>
              <th>Who</th>
              <th>Did</th>
              <th>Patient ID</th>
              <th>Study</th>
            </tr>
          </thead>
          <tbody>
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
          </tbody>
        </table>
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
