import { ListChecks } from "lucide-react";
import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { Loop, Revised as RevisedReport } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Segments } from "../common/Form";
import { count, day, localMoment, patientName } from "../common/format";
import { IconButton } from "../common/IconButton";
import { Link } from "../common/Link";
import { Problem } from "../common/Note";
import { Table } from "../common/Table";
import { openStudy } from "../room";
import { CloseLoop, MoveFollowUp, RecordCall } from "./Actions";

const LISTS = { calls: "Outstanding calls", followUps: "Follow-ups", revised: "My reports that were changed" };
type List = keyof typeof LISTS;

/** For the status bar: what waits to be done, and the way to its lists. */
export function LoopsStatus() {
  const { data: loops = [], error } = useAnswer("loops", { study: null });
  const [list, setList] = useState<List>();
  const calls = loops.filter(({ kind }) => kind !== "follow_up");
  const followUps = loops.filter(({ kind }) => kind === "follow_up");
  const studiesToCall = new Set(calls.map(({ study }) => study)).size;
  const overdue = followUps.filter((each) => each.overdue).length;
  const close = () => setList(undefined);
  return (
    <>
      {studiesToCall > 0 && (
        <button className="link calls-waiting" onClick={() => setList("calls")}>
          {count(studiesToCall, "call")} to make
        </button>
      )}
      {overdue > 0 && (
        <button className="link follow-ups-overdue" onClick={() => setList("followUps")}>
          {count(overdue, "follow-up")} overdue
        </button>
      )}
      <IconButton icon={ListChecks} label="Calls and follow-ups" onClick={() => setList("calls")} />
      {list && (
        <Dialog title="Calls and follow-ups" wide onClose={close}>
          <div className="dialog-bar">
            <Segments value={list} options={LISTS} onChange={setList} />
          </div>
          <DialogBody>
            <Problem error={error} />
            {list === "calls" && <Calls calls={calls} onOpen={close} />}
            {list === "followUps" && <FollowUps followUps={followUps} onOpen={close} />}
            {list === "revised" && <Revised onOpen={close} />}
          </DialogBody>
        </Dialog>
      )}
    </>
  );
}

function Calls({ calls, onOpen }: { calls: Loop[]; onOpen: () => void }) {
  if (calls.length === 0) return <p className="quiet">No critical result or discrepancy waits to be told.</p>;
  return (
    <Table columns={["Signed", "Study", "What must be told", "Action"]}>
      {calls.map((call) => (
        <tr key={call.id}>
          <td className="unbroken">
            {localMoment(call.opened_at)}
            <small>{call.opened_by}</small>
          </td>
          <StudyCell about={call} onOpen={onOpen} />
          <td>{call.words}</td>
          <td className="unbroken">
            <RecordCall study={call.study} /> · <CloseLoop loop={call} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function FollowUps({ followUps, onOpen }: { followUps: Loop[]; onOpen: () => void }) {
  const isOff = useAnswer("settings", undefined).data?.follow_ups === false;
  if (followUps.length === 0) {
    return <p className="quiet">{isOff ? "Follow-ups are off. Turn them on in Settings." : "No follow-up is open."}</p>;
  }
  return (
    <Table columns={["Due", "Study", "Recommendation", "Action"]}>
      {followUps.map((followUp) => (
        <tr key={followUp.id}>
          <td className="unbroken">
            {followUp.due && day(followUp.due)}
            {followUp.overdue && <small className="caution">Overdue</small>}
          </td>
          <StudyCell about={followUp} onOpen={onOpen} />
          <td>{followUp.words}</td>
          <td className="unbroken">
            <CloseLoop loop={followUp} /> · <MoveFollowUp loop={followUp} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Revised({ onOpen }: { onOpen: () => void }) {
  const { data: revised, error } = useAnswer("revised", undefined);
  if (!revised) return <Problem error={error} />;
  if (revised.length === 0) return <p className="quiet">Nobody has changed a preliminary report of yours.</p>;
  return (
    <Table columns={["Study", "Made final by", "Discrepancies"]}>
      {revised.map((each) => (
        <tr key={each.study}>
          <StudyCell about={each} onOpen={onOpen} />
          <td>{each.by}</td>
          <td>
            {each.discrepancies.join(" ") || (
              <span className="quiet">None was found. Open it to read the changes.</span>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function StudyCell({ about, onOpen }: { about: Loop | RevisedReport; onOpen: () => void }) {
  function open() {
    openStudy(about.study);
    onOpen();
  }
  return (
    <td className="unbroken">
      <Link onClick={open}>{patientName({ name: about.patient_name, identifier: about.patient_id })}</Link>
      <small>{[about.patient_id, about.study_date && day(about.study_date)].filter(Boolean).join(" · ")}</small>
    </td>
  );
}
