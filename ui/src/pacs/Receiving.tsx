import { useMutation } from "@tanstack/react-query";
import { open } from "@tauri-apps/plugin-dialog";
import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Receiver } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form } from "../common/Form";
import { IconButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import { attempt } from "../room";
import { ActivityList } from "./ActivityList";
import { TlsFiles, TlsSwitch } from "./TlsFields";

export function Receiving() {
  const stored = useAnswer("receiver", undefined).data;
  const status = useAnswer("pacs_status", undefined).data;
  const [changes, setChanges] = useState<Partial<Receiver>>({});
  const save = useMutation({ mutationFn: (receiver: Receiver) => call("save_receiver", { receiver }) });
  if (!stored || !status) return null;

  const receiver = { ...stored, ...changes };
  function change(part: Partial<Receiver>) {
    save.reset();
    setChanges({ ...changes, ...part });
  }
  async function chooseFolder() {
    const folder = await open({ title: "Watched folder", directory: true });
    if (folder) change({ watched_folder: folder });
  }
  return (
    <Form onSubmit={() => save.mutate({ ...receiver, callers: receiver.callers.filter((caller) => caller.trim()) })}>
      <DialogBody>
        <label className="check">
          <input
            type="checkbox"
            checked={receiver.enabled}
            onChange={(event) => change({ enabled: event.target.checked })}
          />
          Accept studies that are sent here
        </label>
        <div className="fields">
          <label>
            This workstation’s AE title
            <input required value={receiver.ae_title} onChange={(event) => change({ ae_title: event.target.value })} />
          </label>
          <label>
            AE titles that may send
            <input
              name="callers"
              placeholder="Separated by commas"
              value={receiver.callers.join(",")}
              onChange={(event) => change({ callers: event.target.value.split(",") })}
            />
          </label>
          <label>
            Listen on
            <input
              name="address"
              required
              value={receiver.address}
              onChange={(event) => change({ address: event.target.value })}
            />
            <small>127.0.0.1 admits this computer only; 0.0.0.0, any.</small>
          </label>
          <div className="field">
            <label htmlFor="watched-folder">Watched folder</label>
            <div className="with-button">
              <input
                id="watched-folder"
                placeholder="None"
                value={receiver.watched_folder ?? ""}
                onChange={(event) => change({ watched_folder: event.target.value || null })}
              />
              <IconButton icon={FolderOpen} label="Choose a folder" onClick={() => attempt(chooseFolder())} />
            </div>
            <small>Its files are imported and left as they are.</small>
          </div>
        </div>
        <TlsSwitch value={receiver} onChange={change} />
        {receiver.tls && <TlsFiles value={receiver} onChange={change} peer="sender" />}
        <ActivityList activity={status.activity} />
      </DialogBody>
      <Problem error={save.error} />
      <footer>
        <span className="quiet">{status.listening ? `Listening on ${status.listening}` : "Not listening"}</span>
        {save.isSuccess && <Note kind="info">Saved</Note>}
        <button className="primary">Save</button>
      </footer>
    </Form>
  );
}
