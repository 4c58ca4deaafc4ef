import { useMutation } from "@tanstack/react-query";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Commands } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { localMoment } from "../common/format";
import { Problem } from "../common/Note";
import { Person } from "./Person";

export function Updates() {
  const updates = useAnswer("patient_updates", undefined).data ?? [];
  const { mutate, error } = useMutation({
    mutationFn: (args: Commands["settle_patient_update"]["args"]) => call("settle_patient_update", args),
  });
  return (
    <DialogBody>
      <p className="quiet">
        {updates.length === 0
          ? "No update is waiting. Those that surely mean a patient here are applied as they come."
          : "These may mean another patient with the same ID. Apply one only if it is the same person."}
      </p>
      <Problem error={error} />
      <ul className="orders">
        {updates.map(({ id, patient, stated, sender, received_at }) => (
          <li key={id} className="line">
            <div>
              <p>
                The archive has <Person patient={patient} />
              </p>
              <p title={localMoment(received_at)}>
                {sender} says <Person patient={stated} />
              </p>
            </div>
            <button onClick={() => mutate({ update: id, take: true })}>Apply</button>
            <button onClick={() => mutate({ update: id, take: false })}>Dismiss</button>
          </li>
        ))}
      </ul>
    </DialogBody>
  );
}
