import { Check } from "lucide-react";
import { call } from "../api/commands";
import type { Comparison, FindingChange, Verdict } from "../api/types";
import { attempt } from "../room";
import { VERDICTS } from "./verdicts";

export function Confirmation({
  comparison: { prior, current },
  change,
  onRecord,
}: {
  comparison: Comparison;
  change: FindingChange;
  onRecord: () => void;
}) {
  const { finding, confirmed } = change;
  const record = (verdict: Verdict | null) => {
    onRecord();
    attempt(call("confirm_verdict", { prior, current, finding, verdict }));
  };
  return (
    <div className="confirmation" role="group" aria-label="Your verdict">
      <span className="quiet">You say</span>
      <div className="segments">
        {(["improved", "stable", "worsened", "absent"] as const).map((verdict) => (
          <button
            key={verdict}
            aria-pressed={verdict === confirmed}
            onClick={() => record(verdict === confirmed ? null : verdict)}
          >
            {verdict === confirmed && <Check />}
            {verdict === "absent" ? "Absent" : VERDICTS[verdict].name}
          </button>
        ))}
      </div>
    </div>
  );
}
