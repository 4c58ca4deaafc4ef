import { getCurrentWebview } from "@tauri-apps/api/webview";
import { Download } from "lucide-react";
import { useEffect, useState } from "react";
import { useActivity } from "../activity";
import { call } from "../api/commands";
import type { ImportNote, ImportSummary } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { count } from "../common/format";
import { attempt } from "../room";
import { importPaths, outcome, useImport } from "./importing";
import { PictureDialog } from "./PictureDialog";

const MOST_LISTED = 500;

/** Takes dropped files, and shows an import's progress, questions and outcome. */
export function Importer() {
  const { running, unidentified, summary } = useImport();
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      setHovering(payload.type === "enter" || payload.type === "over");
      if (payload.type === "drop" && payload.paths.length > 0) importPaths(payload.paths);
    });
    return () => attempt(listening.then((stop) => stop()));
  }, []);

  return (
    <>
      {hovering && (
        <div className="drop-target">
          <Download /> Drop to import
        </div>
      )}
      {running && <Progress />}
      {summary ? <Summary summary={summary} /> : unidentified.length > 0 && <PictureDialog paths={unidentified} />}
    </>
  );
}

/** Not a dialog, so reading goes on meanwhile. */
function Progress() {
  const { done, total } = useActivity((activity) => activity.imported) ?? {};
  return (
    <div className="import-progress">
      <label>
        {done !== undefined && total ? `Importing: ${done} of ${count(total, "file")}` : "Importing"}
        <progress value={done} max={total} />
      </label>
      <button onClick={() => attempt(call("cancel_import", undefined))}>Cancel</button>
    </div>
  );
}

function Summary({ summary }: { summary: ImportSummary }) {
  const close = () => useImport.setState({ summary: null });
  return (
    <Dialog title="Import" wide onClose={close}>
      <DialogBody>
        <p>{outcome(summary)}</p>
        <Files title="Failed" notes={summary.failed} />
        <Files title="Kept apart from a patient with the same ID" notes={summary.conflicts} />
        <Files title="Sent again with a difference, and not changed" notes={summary.corrections} />
        <Files title="Skipped" notes={summary.skipped} />
      </DialogBody>
      <footer>
        {summary.corrections.length > 0 && (
          <button onClick={() => importPaths(useImport.getState().paths, true)}>Take the corrections</button>
        )}
        <button className="primary" data-focus onClick={close}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}

function Files({ title, notes }: { title: string; notes: ImportNote[] }) {
  if (notes.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} ({notes.length})
      </h3>
      <ul className="files">
        {notes.slice(0, MOST_LISTED).map(({ path, reason }, index) => (
          <li key={index}>
            {path}
            <p className="quiet">{reason}</p>
          </li>
        ))}
        {notes.length > MOST_LISTED && <li>And {count(notes.length - MOST_LISTED, "more file")}.</li>}
      </ul>
    </section>
  );
}
