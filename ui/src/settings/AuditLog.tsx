import { useMutation } from "@tanstack/react-query";
import { save } from "@tauri-apps/plugin-dialog";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import { DayInput } from "../common/DayInput";
import { DialogBody } from "../common/Dialog";
import { Input } from "../common/Form";
import { capitalised, count, isIsoDay, localMoment } from "../common/format";
import { Note, Problem } from "../common/Note";
import { Table } from "../common/Table";

const PAGE = 100;

export function AuditLog() {
  const [offset, setOffset] = useState(0);
  const [typed, setTyped] = useState({ patient: "", reader: "", from: "", to: "" });
  const filter = { ...typed, from: typed.from || null, to: typed.to || null };
  const isWhole = [typed.from, typed.to].every((text) => text === "" || isIsoDay(text));
  const asked = isWhole ? { filter, offset, limit: PAGE + 1 } : null;
  const { data: entries = [], error } = useAnswer("audit_log", asked, { keepLast: true });
  const exporting = useMutation({
    mutationFn: async () => {
      const path = await save({ title: "Export the audit log", defaultPath: "audit.csv" });
      return path === null ? null : call("export_audit_log", { filter, path });
    },
  });
  function type(part: Partial<typeof typed>) {
    exporting.reset();
    setOffset(0);
    setTyped({ ...typed, ...part });
  }
  return (
    <>
      <DialogBody>
        <div className="filters">
          <Input label="Patient ID" name="patient" value={typed.patient} onChange={(patient) => type({ patient })} />
          <Input label="Reader or account" value={typed.reader} onChange={(reader) => type({ reader })} />
          <DayInput label="From" value={typed.from} onChange={(from) => type({ from })} />
          <DayInput label="To" value={typed.to} onChange={(to) => type({ to })} />
        </div>
        <Problem error={error ?? exporting.error} />
        <Table columns={["When", "Who, and their account", "Did", "Patient ID and study"]}>
          {entries
            .slice(0, PAGE)
            .map(({ at, actor, account, action, patient_identifier, study_uid, detail }, index) => (
              <tr key={index}>
                <td className="unbroken">{localMoment(at)}</td>
                <td className="unbroken">
                  {actor} <small>{account}</small>
                </td>
                <td>
                  {capitalised(action.replaceAll("_", " "))} <small>{detail}</small>
                </td>
                <td className="about">
                  {patient_identifier} <small>{study_uid}</small>
                </td>
              </tr>
            ))}
        </Table>
      </DialogBody>
      <footer>
        {typeof exporting.data === "number" && (
          <Note kind="info">Exported {count(exporting.data, "entry", "entries")}</Note>
        )}
        <button disabled={!isWhole} onClick={() => exporting.mutate()}>
          Export as CSV
        </button>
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
