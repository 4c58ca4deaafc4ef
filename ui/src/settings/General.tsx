import { useMutation } from "@tanstack/react-query";
import { open } from "@tauri-apps/plugin-dialog";
import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ModelUse, Settings } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Note, Problem } from "../common/Note";

const TEXT_SIZES = [90, 100, 110, 125, 150];
const DEVICES = { auto: "Automatic", cpu: "Processor", cuda: "NVIDIA (CUDA)", metal: "Apple (Metal)" };

const MODEL_USES: Record<ModelUse, string> = {
  at_once: "Shown when a study opens",
  on_request: "Shown when I ask for it",
  off: "None: the models are off",
};

async function chooseDataFolder(): Promise<string | null> {
  const folder = await open({ title: "Data folder", directory: true });
  if (folder) await call("choose_data_folder", { folder });
  return folder;
}

export function General() {
  const stored = useAnswer("settings", undefined).data;
  const overview = useAnswer("overview", undefined).data;
  const [changes, setChanges] = useState<Partial<Settings>>({});
  const habits = useAnswer("habits", undefined).data;
  const [models, setModels] = useState<ModelUse>();
  const folder = useMutation({ mutationFn: chooseDataFolder });
  const save = useMutation({
    mutationFn: async (settings: Settings) => {
      await call("save_settings", { settings });
      if (models) await call("save_habits", { habits: { ...(await call("habits", undefined)), models } });
    },
  });
  if (!stored) return null;

  const settings = { ...stored, ...changes };
  function change(part: Partial<Settings>) {
    save.reset();
    setChanges({ ...changes, ...part });
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(settings);
      }}
    >
      <DialogBody>
        <div className="fields">
          <label>
            Reader’s name
            <input value={settings.reader} onChange={(event) => change({ reader: event.target.value })} />
            <small>Signs your reports and stands in the audit log.</small>
          </label>
          <label>
            Text size
            <select value={settings.text_size} onChange={(event) => change({ text_size: Number(event.target.value) })}>
              {[...new Set([...TEXT_SIZES, stored.text_size])].map((size) => (
                <option key={size} value={size}>
                  {size}%
                </option>
              ))}
            </select>
          </label>
          <label>
            Model output
            <select
              value={models ?? habits?.models}
              onChange={(event) => {
                save.reset();
                setModels(event.target.value as ModelUse);
              }}
            >
              {Object.entries(MODEL_USES).map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
            <small>This, your keys and your macros are kept under your name.</small>
          </label>
          <label>
            Device for the models
            <select value={settings.device} onChange={(event) => change({ device: event.target.value })}>
              {Object.entries({ [stored.device]: stored.device, ...DEVICES }).map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
            <small>In use: {overview?.device}</small>
          </label>
          <div className="field">
            Data folder
            <p className="path">{overview?.data_folder}</p>
            <button type="button" onClick={() => folder.mutate()}>
              <FolderOpen /> Choose another
            </button>
          </div>
        </div>
        {folder.data && <Note kind="info">From the next start, Interval uses {folder.data}. Nothing is moved.</Note>}
        <Problem error={save.error ?? folder.error} />
      </DialogBody>
      <footer>
        {save.isSuccess && <Note kind="info">Saved</Note>}
        <button className="primary">Save</button>
      </footer>
    </form>
  );
}
