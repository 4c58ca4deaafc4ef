import { LoaderCircle, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { Study } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Note } from "../common/Note";

/** Above the open study: a timeline that may still grow must not pass for the whole history. */
export function PendingPriors({ study }: { study: Study }) {
  const requests = useAnswer("pacs_status", undefined).data?.priors.filter((request) => request.study === study.id);
  const [explained, explain] = useState(false);
  if (!requests?.length) return null;
  const troubled = requests.filter(({ problem }) => problem !== null);
  if (troubled.length === 0)
    return (
      <span className="pending-priors quiet" role="status">
        <LoaderCircle /> Priors are coming
      </span>
    );
  return (
    <>
      <button className="link pending-priors unsent" onClick={() => explain(true)}>
        <TriangleAlert /> Priors may be missing
      </button>
      {explained && (
        <Dialog title="Priors may be missing" onClose={() => explain(false)}>
          <DialogBody>
            {troubled.map(({ server, done, problem }) => (
              <Note key={server} kind="warning">
                {done ? `${server}:` : `Interval keeps asking ${server} for them.`} {problem}
              </Note>
            ))}
          </DialogBody>
        </Dialog>
      )}
    </>
  );
}
