import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Template } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form, Input } from "../common/Form";
import { Note, Problem } from "../common/Note";

const BLANK: Template = { name: "", findings: "", impression: "", is_default: false };

export function Templates() {
  const templates = useAnswer("templates", undefined).data ?? [];
  const [edited, setEdited] = useState<Template>();
  const template = edited ?? templates[0] ?? BLANK;
  const saving = useMutation({
    mutationFn: async (action: "Saved" | "Deleted") => {
      await (action === "Saved"
        ? call("save_template", { template })
        : call("delete_template", { name: template.name }));
      if (action === "Deleted") setEdited(undefined);
      return action;
    },
  });
  function change(part: Partial<Template>) {
    saving.reset();
    setEdited({ ...template, ...part });
  }

  return (
    <Form onSubmit={() => saving.mutate("Saved")}>
      <DialogBody>
        <div className="templates">
          <div>
            {templates.map((each) => (
              <button
                key={each.name}
                type="button"
                aria-pressed={each.name === template.name}
                onClick={() => change(each)}
              >
                {each.name}
              </button>
            ))}
            <button type="button" onClick={() => change(BLANK)}>
              <Plus /> New
            </button>
          </div>
          <div>
            <Input label="Name" required value={template.name} onChange={(name) => change({ name })} />
            <label>
              Findings
              <textarea
                rows={5}
                value={template.findings}
                onChange={(event) => change({ findings: event.target.value })}
              />
              <small>
                Text in [square brackets] is a prompt, and [left|right] is a pick-list. The checks before signing point
                out one that is left.
              </small>
            </label>
            <label>
              Impression
              <textarea
                rows={2}
                value={template.impression}
                onChange={(event) => change({ impression: event.target.value })}
              />
            </label>
            <label className="check">
              <input
                type="checkbox"
                checked={template.is_default}
                onChange={(event) => change({ is_default: event.target.checked })}
              />
              New reports start from this template
            </label>
          </div>
        </div>
        <Problem error={saving.error} />
      </DialogBody>
      <footer>
        {saving.data && <Note kind="info">{saving.data}</Note>}
        <button
          type="button"
          disabled={!templates.some(({ name }) => name === template.name)}
          onClick={() => saving.mutate("Deleted")}
        >
          Delete
        </button>
        <button className="primary">Save</button>
      </footer>
    </Form>
  );
}
