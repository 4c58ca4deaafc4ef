import { TriangleAlert } from "lucide-react";
import { call } from "../api/commands";
import type { Hanging, Overview, StudyId } from "../api/types";
import { capitalised, count, theStudy } from "../common/format";
import { Link } from "../common/Link";
import { Note } from "../common/Note";
import { attempt, openStudy } from "../room";

/** What the patient's studies were sent again with, for the reader to take or dismiss. */
export function Corrections({ hanging: { timeline, corrections } }: { hanging: Hanging }) {
  const settle = (study: StudyId, take: boolean) => attempt(call("settle_corrections", { study, take }));
  return timeline.map(({ study }) => {
    const own = corrections.filter((correction) => correction.study === study.id);
    const differences = own.map(({ what, stored, resent }) => `the ${what} “${resent}” in place of “${stored}”`);
    return (
      own.length > 0 && (
        <Note key={study.id} kind="warning">
          {capitalised(theStudy(study))} was sent again with {differences.join(", and ")}.{" "}
          <Link onClick={() => settle(study.id, true)}>Take the correction</Link> ·{" "}
          <Link onClick={() => settle(study.id, false)}>Keep the study as it is</Link>
        </Note>
      )
    );
  });
}

/** For the status bar, since a correction can arrive for a patient whom nobody opens. */
export function WaitingCorrections({ overview }: { overview: Overview }) {
  const [studies, first] = overview.corrected_studies;
  if (studies === 0) return null;
  return (
    <button className="link corrections-waiting" onClick={() => openStudy(first)}>
      <TriangleAlert /> {count(studies, "correction waits", "corrections wait")}
    </button>
  );
}
