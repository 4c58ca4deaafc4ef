import { Cpu, Keyboard, LoaderCircle, MonitorUp, PanelLeft, Settings, X } from "lucide-react";
import { useEffect, useState } from "react";
import { useActivity } from "./activity";
import { useAnswer } from "./api/queries";
import type { Job, Overview } from "./api/types";
import { IconButton, KeyButton } from "./common/IconButton";
import { Note } from "./common/Note";
import { DoubtfulOrders } from "./hl7/Hl7";
import { TrainingStatus } from "./learning/TrainingStatus";
import { LoopsStatus } from "./loops/Loops";
import { UnsentReports } from "./pacs/Outbox";
import { WaitingCorrections } from "./reading/Corrections";
import { WaitingSignature } from "./report/WaitingSignature";
import { attempt, useRoom } from "./room";
import { KeysDialog } from "./settings/KeysDialog";
import { toggleFilmsWindow } from "./viewer/filmsWindow";

const NOTICE_MS = 5000;
const JOB_NAMES = {
  draft: "Drafting",
  compare: "Comparing",
  observe: "Outlining",
  courses: "Tracing the findings’ course",
};

function describe({ kind, background }: Job): string {
  return background && kind !== "courses" ? "Preparing the next study" : JOB_NAMES[kind];
}

export function StatusBar({ overview }: { overview: Overview }) {
  const { jobs, download } = useActivity();
  const worklistShown = useRoom((room) => room.worklistShown);
  const filmsApart = useRoom((room) => room.filmsWindow !== null);
  const reader = useAnswer("staff", undefined).data?.signs_as;
  const [keysShown, setKeysShown] = useState(false);
  const job = jobs.find(({ background }) => !background) ?? jobs[0];
  return (
    <footer className="status-bar">
      <KeyButton
        shortcut="worklist"
        icon={PanelLeft}
        onClick={() => useRoom.setState({ worklistShown: !worklistShown })}
      />
      <KeyButton
        shortcut="filmsWindow"
        icon={MonitorUp}
        pressed={filmsApart}
        onClick={() => attempt(toggleFilmsWindow())}
      />
      <span className="device" title={overview.device}>
        <Cpu /> {overview.device.replace(/ \(.*/, "")}
      </span>
      <TrainingStatus />
      <span className="jobs">
        {download ? (
          <label>
            Downloading model weights, once <progress value={download.done} max={download.total} />
          </label>
        ) : (
          job && (
            <>
              <LoaderCircle className="spinning" /> {describe(job)}
            </>
          )
        )}
      </span>
      <News />
      <WaitingSignature />
      {overview.unwritable && (
        <span className="caution" title={overview.unwritable}>
          The archive is open only for reading
        </span>
      )}
      <WaitingCorrections overview={overview} />
      <DoubtfulOrders />
      <UnsentReports />
      <LoopsStatus />
      <span>For research. Not a medical device.</span>
      <span className="reader">{reader}</span>
      <KeyButton shortcut="help" icon={Keyboard} onClick={() => setKeysShown(true)} />
      <KeyButton shortcut="settings" icon={Settings} onClick={() => useRoom.setState({ settingsTab: "General" })} />
      {keysShown && <KeysDialog onClose={() => setKeysShown(false)} />}
    </footer>
  );
}

function dismiss() {
  useRoom.setState({ notice: null });
}

/** Good news fades. It stands in the status bar, where it covers nothing of the next study. */
function News() {
  const notice = useRoom((room) => room.notice);
  useEffect(() => {
    if (!notice || notice.failed) return;
    const timer = setTimeout(dismiss, NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  if (!notice || notice.failed) return null;
  return (
    <span className="notice" role="status" title={notice.text}>
      {notice.text}
    </span>
  );
}

/** A failure stays until it is dismissed. */
export function Notice() {
  const notice = useRoom((room) => room.notice);
  if (!notice?.failed) return null;
  return (
    <div className="notice failed">
      <Note kind="error">{notice.text}</Note>
      <IconButton icon={X} label="Dismiss" onClick={dismiss} />
    </div>
  );
}
