import { PhoneCall } from "lucide-react";
import { useState } from "react";
import type { CriticalResult } from "../api/types";
import { DayInput } from "../common/DayInput";
import { Dialog, DialogBody } from "../common/Dialog";
import { Form, Input, Select } from "../common/Form";
import { localIso, localMoment } from "../common/format";
import { Problem } from "../common/Note";

const MEANS = { unstated: "Not stated", telephone: "By telephone", in_person: "In person", message: "By message" };

export function CriticalLine({ critical }: { critical: CriticalResult | null }) {
  if (!critical) return null;
  return (
    <p className="critical">
      <PhoneCall /> Critical result told to {critical.told}, {localMoment(critical.at)}
      {critical.means && `, ${MEANS[critical.means].toLowerCase()}`}
      {critical.read_back ? ", read back" : critical.means && ", not read back"}
    </p>
  );
}

interface Props {
  critical: CriticalResult | null;
  verb?: string;
  /** The dialog stays open if this fails. */
  onChange: (critical: CriticalResult | null) => unknown;
  onClose: () => void;
}

export function CriticalDialog({ critical, verb = "Record", onChange, onClose }: Props) {
  const [form, setForm] = useState(() => {
    const at = localIso(critical ? new Date(critical.at) : new Date());
    return {
      told: critical?.told ?? "",
      day: at.slice(0, 10),
      time: at.slice(11),
      means: critical?.means ?? null,
      read_back: critical?.read_back ?? false,
    };
  });
  const [error, setError] = useState<Error | null>(null);
  function finish(result: CriticalResult | null) {
    const changing = onChange(result);
    if (changing instanceof Promise) changing.then(onClose, setError);
    else onClose();
  }
  const { means, read_back } = form;
  return (
    <Dialog title="Critical result" onClose={onClose}>
      <Form
        data-enter-submits
        onSubmit={() =>
          finish({ told: form.told.trim(), at: new Date(`${form.day}T${form.time}`).toISOString(), means, read_back })
        }
      >
        <DialogBody>
          <Input
            label="Who was told"
            data-focus
            required
            value={form.told}
            onChange={(told) => setForm({ ...form, told })}
          />
          <div className="fields">
            <DayInput label="Day" required value={form.day} onChange={(day) => setForm({ ...form, day })} />
            <Input
              label="Time"
              required
              pattern="([01]\d|2[0-3]):[0-5]\d"
              placeholder="HH:MM"
              value={form.time}
              onChange={(time) => setForm({ ...form, time })}
            />
            <label>
              How
              <Select
                value={means ?? "unstated"}
                options={MEANS}
                onChange={(how) => setForm({ ...form, means: how === "unstated" ? null : how })}
              />
            </label>
          </div>
          <label className="check">
            <input
              type="checkbox"
              checked={read_back}
              onChange={({ target }) => setForm({ ...form, read_back: target.checked })}
            />
            They read the result back to me
          </label>
          <Problem error={error} />
        </DialogBody>
        <footer>
          {critical && (
            <button type="button" onClick={() => finish(null)}>
              Remove
            </button>
          )}
          <button className="primary">{verb}</button>
        </footer>
      </Form>
    </Dialog>
  );
}
