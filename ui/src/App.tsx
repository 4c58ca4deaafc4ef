import { useEffect } from "react";
import { useAnswer } from "./api/queries";
import { PacsSearch } from "./pacs/Search";
import { Reading } from "./reading/Reading";
import { Recovery } from "./Recovery";
import { CloseGuard } from "./report/CloseGuard";
import { useRoom } from "./room";
import { ModelCard } from "./settings/ModelCard";
import { SettingsDialog } from "./settings/SettingsDialog";
import { Notice, StatusBar } from "./StatusBar";
import { Unopened } from "./Unopened";
import { Welcome } from "./Welcome";
import { Importer } from "./worklist/Importer";
import { Worklist } from "./worklist/Worklist";

export function App() {
  const study = useRoom((room) => room.study);
  const filmsWindow = useRoom((room) => room.filmsWindow);
  const habits = useAnswer("habits", undefined);
  const { data: overview, error } = useAnswer("overview", undefined);
  const textSize = useAnswer("settings", undefined).data?.text_size ?? 100;
  useEffect(() => {
    for (const view of [window, filmsWindow]) {
      view?.document.documentElement.style.setProperty("--text-size", String(textSize / 100));
    }
  }, [textSize, filmsWindow]);

  // The habits say whether anything of the models may be shown.
  if (!overview || habits.isPending) return error && <Unopened error={error} />;
  return (
    <>
      <Recovery>
        <div className="app">
          <Worklist />
          {/* The key discards all that was on screen, so nothing of one study can linger beside the next. */}
          {study === null ? <Welcome overview={overview} /> : <Reading key={study} study={study} />}
          <StatusBar overview={overview} />
          <Importer />
          <PacsSearch />
          <SettingsDialog />
          <ModelCard />
        </div>
      </Recovery>
      <CloseGuard />
      <Notice />
    </>
  );
}
