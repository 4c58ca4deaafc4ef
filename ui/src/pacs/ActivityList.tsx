import type { PacsActivity } from "../api/types";
import { localMoment } from "../common/format";

/** What a service that runs unattended has done. */
export function ActivityList({ activity }: { activity: PacsActivity[] }) {
  return (
    <ol className="activity" aria-label="Activity">
      {activity.map(({ at, failed, message }, index) => (
        <li key={index} className={failed ? "failed" : undefined}>
          <span className="quiet unbroken">{localMoment(at)}</span> {message}
        </li>
      ))}
    </ol>
  );
}
