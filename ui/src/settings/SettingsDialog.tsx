import { Dialog } from "../common/Dialog";
import { Hl7 } from "../hl7/Hl7";
import { Pacs } from "../pacs/Pacs";
import { useRoom, type SettingsTab } from "../room";
import { AuditLog } from "./AuditLog";
import { General } from "./General";
import { Macros } from "./Macros";
import { Models } from "./Models";
import { Patients } from "./Patients";
import { Readers } from "./Readers";
import { Templates } from "./Templates";

const PAGES = { General, Readers, Models, Templates, Macros, PACS: Pacs, HL7: Hl7, Patients, "Audit log": AuditLog };

export function SettingsDialog() {
  const tab = useRoom((room) => room.settingsTab);
  if (!tab) return null;
  const Page = PAGES[tab];
  return (
    <Dialog title="Settings" wide onClose={() => useRoom.setState({ settingsTab: null })}>
      <div className="dialog-bar segments">
        {(Object.keys(PAGES) as SettingsTab[]).map((name) => (
          <button key={name} aria-pressed={name === tab} onClick={() => useRoom.setState({ settingsTab: name })}>
            {name}
          </button>
        ))}
      </div>
      <div className="settings">
        <Page />
      </div>
    </Dialog>
  );
}
