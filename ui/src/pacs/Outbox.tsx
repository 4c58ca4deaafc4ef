import { useMutation } from "@tanstack/react-query";
import { Repeat, Send, TriangleAlert, X } from "lucide-react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import { DialogBody } from "../common/Dialog";
import { capitalised, count, localMoment } from "../common/format";
import { IconButton } from "../common/IconButton";
import { Problem } from "../common/Note";
import { useRoom } from "../room";

export function Outbox() {
  const entries = useAnswer("pacs_status", undefined).data?.outbox ?? [];
  const { mutate, isPending, error } = useMutation({ mutationFn: (action: () => Promise<unknown>) => action() });
  return (
    <>
      <DialogBody>
        <Problem error={error} />
        {entries.length === 0 ? (
          <p className="quiet">No report is waiting. Send one from above its study, once it is signed.</p>
        ) : (
          <table>
            <thead>
              <tr>
                <th>Patient ID</th>
                <th>Server</th>
                <th>State</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {entries.map(({ id, server, study, study_uid, patient_identifier, sent, tried_at, problem, result }) => (
                <tr key={`${result} ${id}`}>
                  <td className="unbroken" title={study_uid}>
                    {patient_identifier}
                  </td>
                  <td className="unbroken">{server}</td>
                  <td>
                    {capitalised(`${result ? `${result} result ` : ""}${sent ? "sent" : "waiting"}`)}
                    {tried_at && (
                      <span className="quiet">
                        {sent ? " " : ", last tried "}
                        {localMoment(tried_at)}
                      </span>
                    )}
                    {problem && <p className="failed">{problem}</p>}
                  </td>
                  <td className="row-actions">
                    {!sent && (
                      <IconButton
                        icon={X}
                        label="Withdraw"
                        onClick={() =>
                          mutate(() =>
                            result
                              ? call("withdraw_results", { destination: server, study })
                              : call("withdraw_report", { server, study }),
                          )
                        }
                      />
                    )}
                    {sent && result && (
                      <IconButton
                        icon={Repeat}
                        label="Send its latest version again"
                        onClick={() => mutate(() => call("send_result", { destination: server, study }))}
                      />
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </DialogBody>
      <footer>
        <span className="quiet">Waiting reports are tried again by themselves.</span>
        <button
          className="primary"
          disabled={isPending || entries.every(({ sent }) => sent)}
          onClick={() => mutate(() => call("send_outbox", undefined))}
        >
          <Send /> Send now
        </button>
      </footer>
    </>
  );
}

/** For the status bar: a report that has not reached the PACS must not go unnoticed. */
export function UnsentReports() {
  const stuck = useAnswer("pacs_status", undefined).data?.outbox.filter(({ problem }) => problem !== null) ?? [];
  if (stuck.length === 0) return null;
  return (
    <button className="link unsent" onClick={() => useRoom.setState({ settingsTab: "PACS" })}>
      <TriangleAlert /> {count(stuck.length, "report")} not sent
    </button>
  );
}
