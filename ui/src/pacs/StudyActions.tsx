import { useMutation } from "@tanstack/react-query";
import { CloudDownload, ImageUp, Send } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Patient, Priors, Study } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { count, day } from "../common/format";
import { IconButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import { announce, attempt } from "../room";
import { CancelFetch } from "./CancelFetch";
import { PendingPriors } from "./PendingPriors";

/** Above the open study, once there is a server: fetches its priors, and sends its report. */
export function StudyActions({ patient, study }: { patient: Patient; study: Study }) {
  const servers = useAnswer("pacs_servers", undefined).data?.map(({ name }) => name) ?? [];
  const [chosen, choose] = useState<string>();
  const server = servers.find((name) => name === chosen) ?? servers[0];
  const priors = useMutation({
    mutationFn: (server: string) => call("fetch_priors", { server, study: study.id }),
  });
  if (server === undefined || patient.synthetic) return null;

  const fetchPriors = () =>
    priors.mutate(server, { onSuccess: (found) => needsAttention(found) || announce(outcome(found)) });
  return (
    <>
      <PendingPriors key={study.id} study={study} />
      {servers.length > 1 && (
        <select className="server" aria-label="Server" value={server} onChange={(event) => choose(event.target.value)}>
          {servers.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <button className="fetch-priors" title={`From ${server}`} disabled={priors.isPending} onClick={fetchPriors}>
        <CloudDownload /> {priors.isPending ? "Fetching" : "Fetch priors"}
      </button>
      {priors.isPending && <CancelFetch uid={study.uid} />}
      {study.status !== "unread" && study.status !== "draft" && (
        <>
          <IconButton
            icon={Send}
            label={`Send the report to ${server}`}
            onClick={() => attempt(send(server, study, false))}
          />
          <IconButton
            icon={ImageUp}
            label={`Send it with its maps and measurements to ${server}`}
            onClick={() => attempt(send(server, study, true))}
          />
        </>
      )}
      {(priors.isError || (priors.data && needsAttention(priors.data))) && (
        <Dialog title={`Priors from ${priors.variables}`} onClose={priors.reset}>
          <DialogBody>
            <Problem error={priors.error} />
            {priors.data && <Remarks priors={priors.data} />}
          </DialogBody>
        </Dialog>
      )}
    </>
  );
}

async function send(server: string, study: Study, withPictures: boolean) {
  const attachments = { maps: withPictures, measurements: withPictures };
  const [entry] = await call("send_report", { server, study: study.id, attachments });
  if (entry?.problem) throw new Error(`The report waits in the outbox. ${entry.problem}`);
  announce(`${server} has the report${withPictures ? " and its pictures" : ""}.`);
}

function needsAttention({ fetched, left_out }: Priors): boolean {
  return left_out.length > 0 || fetched.some(({ problem, skipped }) => problem !== null || skipped.length > 0);
}

function outcome({ fetched, more }: Priors): string {
  const complete = fetched.filter(({ state }) => state === "complete");
  const added = complete.filter(({ imported }) => imported > 0).length;
  const known = complete.length - added;
  if (fetched.length === 0 && !more) return "The server has no earlier chest X-ray of this patient.";
  return [
    `${count(added, "prior")} fetched${known > 0 ? `, ${count(known, "was", "were")} already here` : ""}.`,
    more ? "The server has still earlier studies: search the PACS for them from the worklist." : "",
  ].join(" ");
}

function Remarks({ priors }: { priors: Priors }) {
  return (
    <>
      <p>{outcome(priors)}</p>
      {priors.fetched.map(
        ({ study_uid, state, problem }) =>
          problem && (
            <Note key={study_uid} kind="error">
              {state === "partial" ? "A study came only in part." : "A study did not come."} {problem}
            </Note>
          ),
      )}
      {[...new Set(priors.fetched.flatMap(({ skipped }) => skipped))].map((reason) => (
        <Note key={reason} kind="warning">
          An object was not kept. {reason}
        </Note>
      ))}
      {priors.left_out.map(({ study_uid, date, reason }) => (
        <Note key={study_uid} kind="warning">
          The study of {date && day(date)} has this patient’s ID, and was left out. {reason}
        </Note>
      ))}
    </>
  );
}
