import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { DayInput } from "../common/DayInput";
import { Dialog, DialogBody } from "../common/Dialog";
import { Form, Select } from "../common/Form";
import { count } from "../common/format";
import { Problem } from "../common/Note";
import { showImported, useImport } from "./importing";

const VIEWS = { "": "Unknown", PA: "PA", AP: "AP", LL: "Lateral" };

/** Asks whose each plain PNG or JPEG is. The patient stays filled in from one to the next; the date never does. */
export function PictureDialog({ paths }: { paths: string[] }) {
  const [form, setForm] = useState({ id: "", name: "", date: "", view: "" });
  const change = (part: Partial<typeof form>) => setForm({ ...form, ...part });

  function next() {
    change({ date: "" });
    useImport.setState({ unidentified: paths.slice(1) });
  }

  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: async () => {
      const picture = {
        patient_id: form.id.trim(),
        patient_name: form.name.trim().replace(/\s*,\s*/, "^") || null,
        date: form.date || null,
        view: form.view || null,
      };
      const summary = await call("import", {
        request: { paths: paths.slice(0, 1), issuer: null, picture, take_corrections: false },
      });
      const [problem] = [...summary.failed, ...summary.skipped];
      if (problem) throw new Error(problem.reason);
      showImported(summary);
    },
    onSuccess: next,
  });

  return (
    <Dialog title="Whose picture is this?" onClose={() => useImport.setState({ unidentified: [] })}>
      <Form onSubmit={() => mutate()}>
        <DialogBody>
          <p className="path">{paths[0]}</p>
          <p className="quiet">A PNG or JPEG names no patient and no date. Leave the date empty if it is unknown.</p>
          <div className="fields">
            <label>
              Patient ID
              <input data-focus required value={form.id} onChange={(event) => change({ id: event.target.value })} />
            </label>
            <label>
              Name
              <input
                placeholder="Family, Given"
                value={form.name}
                onChange={(event) => change({ name: event.target.value })}
              />
            </label>
            <DayInput label="Study date" value={form.date} onChange={(date) => change({ date })} />
            <label>
              View
              <Select<string> value={form.view} options={VIEWS} onChange={(view) => change({ view })} />
            </label>
          </div>
          <Problem error={error} />
        </DialogBody>
        <footer>
          {paths.length > 1 && <span className="quiet">{count(paths.length - 1, "more picture")} after this one</span>}
          <button
            type="button"
            disabled={isPending}
            onClick={() => {
              reset();
              next();
            }}
          >
            Skip
          </button>
          <button className="primary" disabled={isPending}>
            Import
          </button>
        </footer>
      </Form>
    </Dialog>
  );
}
