import { useMutation } from "@tanstack/react-query";
import { open } from "@tauri-apps/plugin-dialog";
import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ModelUse, Settings } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form, Select } from "../common/Form";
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
    <Form onSubmit={() => save.mutate(settings)}>
      <DialogBody>
        <div className="fields">
          <label>
            Text size
            <Select
              value={String(settings.text_size)}
              options={Object.fromEntries([...TEXT_SIZES, stored.text_size].map((size) => [size, `${size}%`]))}
              onChange={(size) => change({ text_size: Number(size) })}
            />
          </label>
          <label>
            Model output
            <Select
              value={models ?? habits?.models}
              options={MODEL_USES}
              onChange={(use) => {
                save.reset();
                setModels(use);
              }}
            />
            <small>This, your keys and your macros are kept under your name.</small>
          </label>
          <label>
            Device for the models
            <Select<string>
              value={settings.device}
              options={{ [stored.device]: stored.device, ...DEVICES }}
              onChange={(device) => change({ device })}
            />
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
        <label className="check">
          <input
            type="checkbox"
            checked={settings.follow_ups}
            onChange={({ target }) => change({ follow_ups: target.checked })}
          />
          Keep a follow-up for each recommendation, such as “CT within 2 weeks”
        </label>
        {folder.data && <Note kind="info">From the next start, Interval uses {folder.data}. Nothing is moved.</Note>}
        <Problem error={save.error ?? folder.error} />
      </DialogBody>
      <footer>
        {save.isSuccess && <Note kind="info">Saved</Note>}
        <button className="primary">Save</button>
      </footer>
    </Form>
  );
}
