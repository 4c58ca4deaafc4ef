import { PhoneCall } from "lucide-react";
import { useState } from "react";
import type { CriticalResult } from "../api/types";
import { DayInput } from "../common/DayInput";
import { Dialog, DialogBody } from "../common/Dialog";
import { Form, Input } from "../common/Form";
import { localIso, localMoment } from "../common/format";

export function CriticalLine({ critical }: { critical: CriticalResult | null }) {
  if (!critical) return null;
  return (
    <p className="critical">
      <PhoneCall /> Critical result told to {critical.told}, {localMoment(critical.at)}
    </p>
  );
}

interface Props {
  critical: CriticalResult | null;
  onChange: (critical: CriticalResult | null) => void;
  onClose: () => void;
}

export function CriticalDialog({ critical, onChange, onClose }: Props) {
  const [form, setForm] = useState(() => {
    const at = localIso(critical ? new Date(critical.at) : new Date());
    return { told: critical?.told ?? "", day: at.slice(0, 10), time: at.slice(11) };
  });
  function finish(result: CriticalResult | null) {
    onChange(result);
    onClose();
  }
  return (
    <Dialog title="Critical result" onClose={onClose}>
      <Form
        data-enter-submits
        onSubmit={() => finish({ told: form.told.trim(), at: new Date(`${form.day}T${form.time}`).toISOString() })}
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
          </div>
        </DialogBody>
        <footer>
          {critical && (
            <button type="button" onClick={() => finish(null)}>
              Remove
            </button>
          )}
          <button className="primary">Record</button>
        </footer>
      </Form>
    </Dialog>
  );
}
