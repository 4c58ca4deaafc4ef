import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Hl7Listener } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form, Input } from "../common/Form";
import { Note, Problem } from "../common/Note";
import { ActivityList } from "../pacs/ActivityList";
import { TlsFiles, TlsSwitch } from "../pacs/TlsFields";

export function Listener() {
  const stored = useAnswer("hl7_listener", undefined).data;
  const status = useAnswer("hl7_status", undefined).data;
  const [changes, setChanges] = useState<Partial<Hl7Listener>>({});
  const save = useMutation({ mutationFn: (listener: Hl7Listener) => call("save_hl7_listener", { listener }) });
  if (!stored || !status) return null;

  const listener = { ...stored, ...changes };
  function change(part: Partial<Hl7Listener>) {
    save.reset();
    setChanges({ ...changes, ...part });
  }
  return (
    <Form onSubmit={() => save.mutate(listener)}>
      <DialogBody>
        <label className="check">
          <input
            type="checkbox"
            checked={listener.enabled}
            onChange={({ target }) => change({ enabled: target.checked })}
          />
          Accept orders and patient updates
        </label>
        <div className="fields">
          <Input
            label="Applications that may send"
            name="senders"
            placeholder="Separated by commas"
            value={listener.senders.join(",")}
            onChange={(senders) => change({ senders: senders.split(",") })}
          >
            RIS@10.0.0.5 admits RIS from that computer only.
          </Input>
          <Input
            label="Listen on"
            name="address"
            required
            value={listener.address}
            onChange={(address) => change({ address })}
          >
            127.0.0.1 admits this computer only; 0.0.0.0, any.
          </Input>
          <Input
            label="This workstation’s application"
            value={listener.application}
            onChange={(application) => change({ application })}
          />
          <Input
            label="This workstation’s facility"
            value={listener.facility}
            onChange={(facility) => change({ facility })}
          />
          <Input
            label="Field of OBR with the accession number"
            type="number"
            min={1}
            max={99}
            placeholder="The usual one"
            value={listener.accession_field ?? ""}
            onChange={(field) => change({ accession_field: Number(field) || null })}
          />
        </div>
        <TlsSwitch value={listener} onChange={change} />
        {listener.tls && <TlsFiles value={listener} onChange={change} peer="sender" />}
        <Problem error={save.error} />
        <ActivityList activity={status.activity} />
      </DialogBody>
      <footer>
        <span className="quiet">{status.listening ? `Listening on ${status.listening}` : "Not listening"}</span>
        {save.isSuccess && <Note kind="info">Saved</Note>}
        <button className="primary">Save</button>
      </footer>
    </Form>
  );
}
