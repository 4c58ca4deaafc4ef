import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Hanging, StudyId } from "../api/types";
import { Confirm } from "../common/Confirm";
import { DialogBody } from "../common/Dialog";
import { count, day, described, patientName } from "../common/format";
import { Note, Problem } from "../common/Note";
import { Table } from "../common/Table";
import { discardAddenda } from "../report/addendum";
import { discardEditors } from "../report/editor";
import { openStudy, useRoom } from "../room";

/** The patients on offer are those of this many studies. A search reaches the rest. */
const STUDIES_SEARCHED = 100;

async function deletePatient({ patient, timeline }: Hanging) {
  await call("delete_patient", { patient: patient.id });
  const studies = timeline.map(({ study }) => study.id);
  discardEditors(studies);
  discardAddenda(studies);
  if (studies.some((study) => study === useRoom.getState().study)) openStudy(null);
}

/** Deleting is upkeep of the archive, so it stands here and not where a reader's hand is all day. */
export function Patients() {
  const [search, setSearch] = useState("");
  const query = { search, statuses: [], from: null, to: null, offset: 0, limit: STUDIES_SEARCHED };
  const { data: found, error } = useAnswer("worklist", { query }, { keepLast: true });
  const rows = [...new Map(found?.rows.map((row) => [row.patient.id, row])).values()];
  const [doomed, setDoomed] = useState<Hanging>();
  const chosen = useMutation({ mutationFn: (study: StudyId) => call("hanging", { study }), onSuccess: setDoomed });
  return (
    <>
      <DialogBody>
        <input
          aria-label="Find patients"
          placeholder="Name, ID or accession"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <Problem error={error ?? chosen.error} />
        <Table columns={["Patient", "ID", "Born", "Remove from the archive"]}>
          {rows.map(({ patient, study }) => (
            <tr key={patient.id}>
              <td>{patientName(patient)}</td>
              <td>{patient.identifier}</td>
              <td className="unbroken">{patient.birth_date && day(patient.birth_date)}</td>
              <td>
                <button aria-label={`Delete ${described(patient)}`} onClick={() => chosen.mutate(study.id)}>
                  <Trash2 /> Delete
                </button>
              </td>
            </tr>
          ))}
        </Table>
        {found?.more && <Note kind="info">The archive has more patients. Search for the one that you want.</Note>}
      </DialogBody>
      {doomed && (
        <Confirm
          title="Delete this patient?"
          verb="Delete"
          action={() => deletePatient(doomed)}
          onClose={() => setDoomed(undefined)}
        >
          <p>
            <strong>{described(doomed.patient)}</strong> will be removed from this archive, with{" "}
            {count(doomed.timeline.length, "study", "studies")} and all their images, results and reports, signed ones
            too.
          </p>
          <p>This cannot be undone. The files you imported from are not touched.</p>
        </Confirm>
      )}
    </>
  );
}
