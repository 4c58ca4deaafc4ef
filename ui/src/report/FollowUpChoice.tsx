import { useState } from "react";
import type { Duty, FollowUpChoice as Choice } from "../api/types";
import { DayInput } from "../common/DayInput";
import { isIsoDay } from "../common/format";
import { Link } from "../common/Link";

/** Lets the reader give a proposed follow-up another date, or none. */
export function FollowUpChoice({ duty: { words, due }, onChoose }: { duty: Duty; onChoose: (choice: Choice) => void }) {
  const [typed, setTyped] = useState(due ?? "");
  function type(text: string) {
    setTyped(text);
    if (isIsoDay(text)) onChoose({ words, due: text });
  }
  return (
    <div className="follow-up-choice">
      <DayInput label="Due" value={typed} onChange={type} />
      <Link onClick={() => onChoose({ words, due: null })}>Keep no follow-up</Link>
    </div>
  );
}
