import { FilePlus2, FlaskConical, FolderOpen } from "lucide-react";
import type { Overview } from "./api/types";
import { count } from "./common/format";
import { KeyHint } from "./keys/KeyHint";
import logo from "./logo.svg";
import { attempt, openNextUnread } from "./room";
import { chooseAndImport, loadDemo } from "./worklist/importing";

export function Welcome({ overview: { studies, unread } }: { overview: Overview }) {
  return (
    <main className="welcome">
      <img src={logo} alt="" />
      {studies === 0 ? (
        <>
          <h1>Bring in your first chest X-rays</h1>
          <p>Drop DICOM files, a CD’s folder, a zip, or PNG and JPEG pictures here. They stay on this computer.</p>
          <div className="actions">
            <button className="primary" onClick={() => chooseAndImport("files")}>
              <FilePlus2 /> Import files
            </button>
            <button onClick={() => chooseAndImport("folder")}>
              <FolderOpen /> Import a folder
            </button>
            <button onClick={loadDemo}>
              <FlaskConical /> Load the demo patients
            </button>
          </div>
        </>
      ) : (
        <>
          <h1>{unread > 0 ? count(unread, "unread study", "unread studies") : "No unread studies"}</h1>
          <p>
            Choose a study in the worklist, or press <KeyHint of="help" /> for the keys.
          </p>
          {unread > 0 && (
            <button className="primary" onClick={() => attempt(openNextUnread())}>
              Start reading <KeyHint of="nextUnread" />
            </button>
          )}
        </>
      )}
    </main>
  );
}
