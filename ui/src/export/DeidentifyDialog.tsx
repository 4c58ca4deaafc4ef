import { useMutation } from "@tanstack/react-query";
import { save } from "@tauri-apps/plugin-dialog";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Deidentified, Patient } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { count, day, patientName } from "../common/format";
import { Note, Problem } from "../common/Note";

const TITLE = "Export a de-identified data set";
/** The patients on offer are those of this many studies. A search reaches the rest. */
const STUDIES_SEARCHED = 200;

export function DeidentifyDialog({ patient, onClose }: { patient: Patient; onClose: () => void }) {
  const [chosen, setChosen] = useState([patient]);
  const [search, setSearch] = useState("");
  const [reports, setReports] = useState(true);
  const query = { search, statuses: [], from: null, to: null, offset: 0, limit: STUDIES_SEARCHED };
  const found = useAnswer("worklist", { query }, { keepLast: true }).data;
  const { mutate, isPending, error, data } = useMutation({
    mutationFn: async () => {
      const folder = await save({ title: "Name the data set's new folder", defaultPath: "de-identified" });
      if (folder === null) return null;
      const request = { patients: chosen.map(({ id }) => id), folder, reports };
      return { folder, summary: await call("export_deidentified", { request }) };
    },
  });
  if (data) return <Outcome {...data} onClose={onClose} />;

  // Whoever is chosen stays in sight, whatever the search.
  const matches = found?.rows.map((row) => row.patient) ?? [];
  const hidden = chosen.filter(({ id }) => !matches.some((match) => match.id === id));
  const listed = [...new Map([...hidden, ...matches].map((each) => [each.id, each])).values()];
  const isChosen = ({ id }: Patient) => chosen.some((each) => each.id === id);
  const toggle = (one: Patient) =>
    setChosen(isChosen(one) ? chosen.filter(({ id }) => id !== one.id) : [...chosen, one]);
  return (
    // Closing while it runs would lose the warnings.
    <Dialog title={TITLE} onClose={() => isPending || onClose()}>
      <DialogBody>
        <p className="quiet">
          Names, IDs and all but a few technical attributes are left out. Each patient's dates are shifted together, so
          intervals stay.
        </p>
        <input
          data-focus
          aria-label="Find patients"
          placeholder="Name, ID or accession"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <div className="patients" role="group" aria-label="Patients">
          {listed.map((each) => (
            <label key={each.id} className="check">
              <input type="checkbox" checked={isChosen(each)} onChange={() => toggle(each)} />
              <bdi>{patientName(each)}</bdi>
              <span className="quiet">
                {[each.name && each.identifier, each.birth_date && day(each.birth_date)].filter(Boolean).join(" · ")}
              </span>
            </label>
          ))}
          {found?.more && <p className="quiet">Search to find others.</p>}
        </div>
        <label className="check">
          <input type="checkbox" checked={reports} onChange={({ target }) => setReports(target.checked)} />
          Include final reports
        </label>
        <Note kind="warning">
          Text that is burnt into an image is blacked out, but faint text can be missed
          {reports && ", and a report can tell a life"}. Look through the data set before you share it.
        </Note>
        {isPending && <Note kind="busy">Writing the data set</Note>}
        <Problem error={error} />
      </DialogBody>
      <footer>
        <span className="quiet">{count(chosen.length, "patient")} chosen</span>
        <button className="primary" disabled={chosen.length === 0 || isPending} onClick={() => mutate()}>
          Export
        </button>
      </footer>
    </Dialog>
  );
}

function Outcome({ folder, summary, onClose }: { folder: string; summary: Deidentified; onClose: () => void }) {
  const { patients, images, blacked_out, reports, left_out, warnings } = summary;
  return (
    <Dialog title={TITLE} onClose={onClose}>
      <DialogBody>
        <p>
          Wrote {count(patients, "patient")} with {count(images, "image")} and {count(reports, "report")} to {folder}.
          {blacked_out > 0 && ` Text is blacked out in ${count(blacked_out, "image")}.`}
        </p>
        {left_out.map(({ study, reason }, index) => (
          <Note key={index} kind="error">
            An image of {study} was left out. {reason}
          </Note>
        ))}
        {warnings.map((warning) => (
          <Note key={warning} kind="warning">
            {warning}
          </Note>
        ))}
      </DialogBody>
      <footer>
        <button className="primary" data-focus onClick={onClose}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}
