import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { StudyId } from "../api/types";
import { day } from "../common/format";
import { Link } from "../common/Link";
import { Note } from "../common/Note";
import { attempt } from "../room";
import { RecordCall } from "./Actions";

/** Above the films: the study's outstanding call, and the earlier follow-ups that it may answer. */
export function StudyLoops({ study }: { study: StudyId }) {
  const calls = useAnswer("loops", { study }).data?.filter(({ kind }) => kind !== "follow_up") ?? [];
  const earlier = useAnswer("follow_ups_before", { study }).data;
  return (
    <>
      {calls.length > 0 && (
        <Note kind="error">
          Signed with no record of a call: {calls.map(({ words }) => words).join(" ")} <RecordCall study={study} />
        </Note>
      )}
      {earlier?.map(({ id, words, due, study_date }) => (
        <Note key={id} kind="info">
          {study_date ? `The report of ${day(study_date)}` : "An earlier report"} recommended “{words}”
          {due && ` That is due on ${day(due)}.`}{" "}
          <Link onClick={() => attempt(call("close_follow_up_by", { id, later: study }))}>This study answers it</Link>
        </Note>
      ))}
    </>
  );
}
