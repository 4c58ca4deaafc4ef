import { useMutation } from "@tanstack/react-query";
import { open, save } from "@tauri-apps/plugin-dialog";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { refetched, useAnswer } from "../api/queries";
import type { Macro } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form } from "../common/Form";
import { IconButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import { KeyHint } from "../keys/KeyHint";

type Action = "Saved" | "Exported" | "Imported";

async function withFile(action: Action): Promise<boolean> {
  if (action === "Saved") return true;
  const path = await (action === "Exported"
    ? save({ title: "Export macros", defaultPath: "macros.json" })
    : open({ title: "Import macros" }));
  if (path !== null) await call(action === "Exported" ? "export_macros" : "import_macros", { path });
  return path !== null;
}

export function Macros() {
  const habits = useAnswer("habits", undefined).data;
  const [edited, setEdited] = useState<Macro[]>();
  const macros = edited ?? habits?.macros ?? [];
  const saving = useMutation({
    mutationFn: async (action: Action) => {
      if (habits && edited) await call("save_habits", { habits: { ...habits, macros: edited } });
      const isDone = await withFile(action);
      await refetched("settings");
      setEdited(undefined);
      return isDone && action;
    },
  });
  function change(macros: Macro[]) {
    saving.reset();
    setEdited(macros);
  }

  return (
    <Form onSubmit={() => saving.mutate("Saved")}>
      <DialogBody>
        <p>
          Type a macro’s name in the report and press <KeyHint of="macro" />. Text in [square brackets] is a field, and{" "}
          <kbd>Tab</kbd> moves to the next one.
        </p>
        {macros.map((macro, index) => (
          <div key={index} className="macro">
            <input
              aria-label="Name"
              placeholder="drain"
              required
              autoFocus={macro.name === ""}
              value={macro.name}
              onChange={({ target }) => change(macros.with(index, { ...macro, name: target.value.trim() }))}
            />
            <textarea
              aria-label="Text"
              placeholder="A [side] chest drain ends at [place]."
              rows={2}
              value={macro.text}
              onChange={({ target }) => change(macros.with(index, { ...macro, text: target.value }))}
            />
            <IconButton icon={Trash2} label="Delete the macro" onClick={() => change(macros.toSpliced(index, 1))} />
          </div>
        ))}
        <div className="actions">
          <button type="button" onClick={() => change([...macros, { name: "", text: "" }])}>
            <Plus /> New macro
          </button>
        </div>
        <Problem error={saving.error} />
      </DialogBody>
      <footer>
        {saving.data && <Note kind="info">{saving.data}</Note>}
        <button type="button" onClick={() => saving.mutate("Imported")}>
          Import
        </button>
        <button type="button" onClick={() => saving.mutate("Exported")}>
          Export
        </button>
        <button className="primary">Save</button>
      </footer>
    </Form>
  );
}
