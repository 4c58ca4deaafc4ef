import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { PacsStudies, PacsStudy } from "../api/types";
import { DayInput } from "../common/DayInput";
import { Dialog, DialogBody } from "../common/Dialog";
import { Form } from "../common/Form";
import { count, day, patientName } from "../common/format";
import { Note, Problem } from "../common/Note";
import { openStudy, useRoom } from "../room";
import { CancelFetch } from "./CancelFetch";

const TEXT_FIELDS = { patient_id: "Patient ID", patient_name: "Name", accession: "Accession" };

const NO_CRITERIA = { patient_id: "", patient_name: "", accession: "", from: "", to: "" };
type Criteria = typeof NO_CRITERIA;

function close() {
  useRoom.setState({ pacsSearch: null });
}

export function PacsSearch() {
  const begun = useRoom((room) => room.pacsSearch);
  const servers = useAnswer("pacs_servers", undefined).data?.map(({ name }) => name);
  if (begun === null || !servers) return null;
  const [first] = servers;
  return (
    <Dialog title="Search the PACS" wide={first !== undefined} onClose={close}>
      {first === undefined ? (
        <>
          <DialogBody>
            <p>No PACS is connected to this workstation yet.</p>
          </DialogBody>
          <footer>
            <button className="primary" onClick={() => useRoom.setState({ pacsSearch: null, settingsTab: "PACS" })}>
              Connect a PACS
            </button>
          </footer>
        </>
      ) : (
        <Search {...{ servers, first, begun }} />
      )}
    </Dialog>
  );
}

function Search({ servers, first, begun }: { servers: string[]; first: string; begun: string }) {
  const [server, choose] = useState(first);
  const isNumber = /\d/.test(begun);
  const [fields, setFields] = useState({ ...NO_CRITERIA, [isNumber ? "patient_id" : "patient_name"]: begun });
  const search = useMutation({
    mutationFn: ({ server, fields }: { server: string; fields: Criteria }) => {
      const query = { ...fields, from: fields.from || null, to: fields.to || null, limit: null };
      return call("search_pacs", { server, query });
    },
  });
  // The worklist has one field, so a number that is no patient's ID is tried as an accession number.
  const askAtOnce = useEffectEvent(() => {
    const onSuccess = ({ studies }: PacsStudies) => {
      if (!isNumber || studies.length > 0) return;
      const byAccession = { ...NO_CRITERIA, accession: begun };
      const show = ({ studies }: PacsStudies) => studies.length > 0 && setFields(byAccession);
      search.mutate({ server, fields: byAccession }, { onSuccess: show });
    };
    if (begun) search.mutate({ server, fields }, { onSuccess });
  });
  useEffect(() => askAtOnce(), []);
  return (
    <Form className="pacs-search" data-enter-submits onSubmit={() => search.mutate({ server, fields })}>
      <DialogBody>
        <div className="criteria">
          {(Object.keys(TEXT_FIELDS) as (keyof typeof TEXT_FIELDS)[]).map((name) => (
            <label key={name}>
              {TEXT_FIELDS[name]}
              <input
                name={name}
                data-focus={name === "patient_id" || undefined}
                value={fields[name]}
                onChange={(event) => setFields({ ...fields, [name]: event.target.value })}
              />
            </label>
          ))}
          <DayInput label="From" value={fields.from} onChange={(from) => setFields({ ...fields, from })} />
          <DayInput label="To" value={fields.to} onChange={(to) => setFields({ ...fields, to })} />
        </div>
        {search.isPending && <Note kind="busy">Asking {search.variables.server}</Note>}
        <Problem error={search.error} />
        {search.data?.more && <Note kind="warning">The list was cut short. Narrow the search.</Note>}
        {search.data?.studies.length === 0 && <Note kind="info">No study matches.</Note>}
        {search.isSuccess && search.data.studies.length > 0 && (
          <table>
            <thead>
              <tr>
                <th>Patient</th>
                <th>Study</th>
                <td />
              </tr>
            </thead>
            {search.data.studies.map((found, index) => (
              <Found key={index} server={search.variables.server} found={found} />
            ))}
          </table>
        )}
      </DialogBody>
      <footer>
        <select aria-label="Server" value={server} onChange={(event) => choose(event.target.value)}>
          {servers.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <button className="primary" disabled={search.isPending}>
          Search
        </button>
      </footer>
    </Form>
  );
}

function Found({ server, found: { patient, study, modalities, images_here } }: { server: string; found: PacsStudy }) {
  const fetch = useMutation({ mutationFn: () => call("fetch_study", { server, uid: study.uid }) });
  const fetched = fetch.data?.state === "complete" ? fetch.data : undefined;
  const problem = fetch.data?.problem ?? fetch.error?.message;
  function open() {
    openStudy(fetched?.study ?? null);
    close();
  }
  const line = (...parts: (string | null)[]) => <p className="quiet">{parts.filter(Boolean).join(" · ")}</p>;
  return (
    <tbody>
      <tr>
        <td>
          {patientName(patient)}
          {line(patient.identifier, patient.issuer, patient.birth_date && `born ${day(patient.birth_date)}`)}
        </td>
        <td>
          {study.date ? day(study.date) : "Undated"} {study.time?.slice(0, 5)}
          {line(modalities.join(" "), study.description, study.accession)}
        </td>
        <td className="row-actions">
          <span className="quiet" role="status">
            {fetch.data ? count(fetch.data.imported, "new image") : images_here > 0 && "In the archive"}
          </span>
          <button type="button" disabled={fetch.isPending} onClick={fetched ? open : () => fetch.mutate()}>
            {fetched ? "Open" : fetch.isPending ? "Fetching" : "Fetch"}
          </button>
          {fetch.isPending && <CancelFetch uid={study.uid} />}
        </td>
      </tr>
      {fetch.data?.skipped.map((reason) => (
        <tr key={reason}>
          <td colSpan={3}>
            <Note kind="warning">An object was not kept. {reason}</Note>
          </td>
        </tr>
      ))}
      {problem && (
        <tr>
          <td colSpan={3}>
            <Note kind="error">{problem}</Note>
          </td>
        </tr>
      )}
    </tbody>
  );
}
