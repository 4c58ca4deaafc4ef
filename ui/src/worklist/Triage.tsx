import { useEffect, useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { WorklistEntry, WorklistOrder } from "../api/types";
import { Select } from "../common/Form";
import { span } from "../common/format";
import { attempt } from "../room";

const MINUTE_MS = 60_000;
const ORDERS: Record<WorklistOrder, string> = { date: "By date", suspicion: "By the models’ suspicion" };

export function OrderChoice() {
  const habits = useAnswer("habits", undefined).data;
  if (!habits || habits.models === "off") return null;
  return (
    <div className="order">
      <Select
        aria-label="Order"
        value={habits.order}
        options={ORDERS}
        onChange={(order) => attempt(call("save_habits", { habits: { ...habits, order } }))}
      />
      {habits.order === "suspicion" && <small>A film low here may still be abnormal.</small>}
    </div>
  );
}

/** The time, renewed every minute. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), MINUTE_MS);
    return () => clearInterval(timer);
  }, []);
  return now;
}

function waited(since: string, now: number): string {
  const minutes = Math.max(Math.floor((now - Date.parse(since)) / MINUTE_MS), 0);
  if (minutes < 120) return `${minutes} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h` : span(Math.floor(minutes / 1440));
}

interface Props {
  row: WorklistEntry;
  now: number;
  /** The reader wants no finding named before they ask. */
  discreet: boolean;
}

/** The lines under a row's name and date. A film that the models have only scored gets no word, lest it reassure. */
export function Triage({ row: { study, waiting_since, suspicion, is_prior }, now, discreet }: Props) {
  const [request, more] = is_prior ? ["Fetched as a prior"] : [study.ward, study.indication].filter(Boolean);
  return (
    <>
      {(request || waiting_since) && (
        <>
          <span className="request" title={request ?? undefined}>
            {request}
          </span>
          <span className="waiting" title="Since the film was taken">
            {waiting_since && `waiting ${waited(waiting_since, now)}`}
          </span>
        </>
      )}
      {more && (
        <span className="request whole" title={more}>
          {more}
        </span>
      )}
      {suspicion?.kind === "critical" && !discreet && (
        <span className="suspicion critical">Possible {suspicion.finding}</span>
      )}
      {suspicion?.kind === "not_assessed" && (
        <span className="suspicion" title={suspicion.reason}>
          Not assessed by the models
        </span>
      )}
    </>
  );
}
