import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { PacsStudy } from "../api/types";
import { DayInput } from "../common/DayInput";
import { DialogBody } from "../common/Dialog";
import { Form } from "../common/Form";
import { count, day, patientName } from "../common/format";
import { Note, Problem } from "../common/Note";
import { openStudy, useRoom } from "../room";
import { CancelFetch } from "./CancelFetch";

const TEXT_FIELDS = { patient_id: "Patient ID", patient_name: "Name", accession: "Accession" };

export function Search() {
  const servers = useAnswer("pacs_servers", undefined).data ?? [];
  const [chosen, choose] = useState<string>();
  const [fields, setFields] = useState({ patient_id: "", patient_name: "", accession: "", from: "", to: "" });
  const search = useMutation({
    mutationFn: (server: string) => {
      const query = { ...fields, from: fields.from || null, to: fields.to || null, limit: null };
      return call("search_pacs", { server, query });
    },
  });
  const server = chosen ?? servers[0]?.name;
  if (server === undefined) {
    return (
      <DialogBody>
        <p className="quiet">Add a server first, under Servers.</p>
      </DialogBody>
    );
  }
  return (
    <Form data-enter-submits onSubmit={() => search.mutate(server)}>
      <DialogBody>
        <div className="criteria">
          {(Object.keys(TEXT_FIELDS) as (keyof typeof TEXT_FIELDS)[]).map((name) => (
            <label key={name}>
              {TEXT_FIELDS[name]}
              <input
                name={name}
                value={fields[name]}
                onChange={(event) => setFields({ ...fields, [name]: event.target.value })}
              />
            </label>
          ))}
          <DayInput label="From" value={fields.from} onChange={(from) => setFields({ ...fields, from })} />
          <DayInput label="To" value={fields.to} onChange={(to) => setFields({ ...fields, to })} />
        </div>
        {search.isPending && <Note kind="busy">Asking {search.variables}</Note>}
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
              <Found key={index} server={search.variables} found={found} />
            ))}
          </table>
        )}
      </DialogBody>
      <footer>
        <select aria-label="Server" value={server} onChange={(event) => choose(event.target.value)}>
          {servers.map(({ name }) => (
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
    useRoom.setState({ settingsTab: null });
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
