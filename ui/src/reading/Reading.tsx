import { useEffect, useReducer, useState } from "react";
import { createPortal } from "react-dom";
import { useAnswer } from "../api/queries";
import type { StudyId } from "../api/types";
import { ChangePanel } from "../change/ChangePanel";
import { Legend } from "../change/Legend";
import { useChange } from "../change/useChange";
import { Note, Problem } from "../common/Note";
import { openEditor } from "../report/editor";
import { ReportPanel } from "../report/ReportPanel";
import { useDraft } from "../report/useDraft";
import { useRoom } from "../room";
import { useHung, type Hung } from "../useHung";
import { OPENED, viewerReducer } from "../viewer/state";
import { light } from "../viewer/tools";
import { Viewer } from "../viewer/Viewer";
import { Measurements } from "./Measurements";
import { PatientBar } from "./PatientBar";
import { Timeline } from "./Timeline";
import { useFreshResults } from "./useFreshResults";
import { useModelsWithheld } from "./useModelsWithheld";
import { useNextStudy } from "./useNextStudy";

export function Reading({ study }: { study: StudyId }) {
  const { data: hanging, error } = useAnswer("hanging", { study });
  const hung = useHung(error ? undefined : hanging);
  if (hung) return <Room hung={hung} />;
  return (
    <main className="welcome">{error ? <Problem error={error} /> : <Note kind="busy">Opening the study</Note>}</main>
  );
}

function Room({ hung }: { hung: Hung }) {
  const { study } = hung.current.entry;
  const [state, dispatch] = useReducer(viewerReducer, OPENED);
  const filmsWindow = useRoom((room) => room.filmsWindow);
  const withheld = useModelsWithheld(hung.hanging);
  // A map is shown only side by side.
  const change = useChange(hung, () => dispatch({ type: "mode", mode: "side_by_side" }), withheld);
  const draft = useDraft(study, change.query.data?.warnings, withheld);
  const [editor] = useState(() => openEditor(study.id));
  useFreshResults(hung.hanging);
  useNextStudy(study.id, !change.query.isFetching && !draft.query.isFetching);
  useEffect(() => light, []);
  const viewer = <Viewer {...{ hung, state, dispatch }} map={change.map} legend={<Legend change={change} />} />;
  return (
    <main className="reading" data-study={study.id} data-films-apart={filmsWindow !== null}>
      <PatientBar hung={hung} />
      <Timeline hung={hung} used={draft.history} />
      {filmsWindow ? createPortal(viewer, filmsWindow.document.body) : viewer}
      <div className="side">
        <div className="evidence">
          <ChangePanel hung={hung} change={change} />
          <Measurements hung={hung} editor={editor} outlined={draft.query.isSuccess} />
        </div>
        <ReportPanel hung={hung} draft={draft} change={change} editor={editor} />
      </div>
    </main>
  );
}
