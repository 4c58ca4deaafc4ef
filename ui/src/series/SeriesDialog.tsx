import { useState } from "react";
import { useAnswer } from "../api/queries";
import { Dialog } from "../common/Dialog";
import { Segments } from "../common/Form";
import { patientName, studyMoment } from "../common/format";
import { Problem } from "../common/Note";
import { ModelLink } from "../settings/ModelCard";
import type { Hung } from "../useHung";
import { Charts } from "./Charts";
import { Devices } from "./Devices";
import { Grid, Loop } from "./Films";
import { Lesions } from "./Lesions";
import { useSeries } from "./useSeries";

const LAYOUTS = { Grid: "Grid", Loop: "Loop" };

/** The course of an illness: every frontal film of the patient, aligned, beside what was measured on it. */
export function SeriesDialog({ hung, onClose }: { hung: Hung; onClose: () => void }) {
  const { patient, study: open } = hung.hanging;
  const { films, error } = useSeries(hung.hanging);
  const sight = useAnswer("models", undefined).data?.find(({ role, in_use }) => role === "sight" && in_use);
  const [layout, setLayout] = useState<keyof typeof LAYOUTS>("Grid");
  const opened = films.findIndex(({ study }) => study.id === open);
  const [{ selected, playing }, setShown] = useState({ selected: Math.max(opened, 0), playing: false });
  const show = (selected: number, playing = false) => setShown({ selected, playing });
  const study = films[selected]?.study;
  const shared = { films, selected, onSelect: show };

  return (
    <Dialog title={`Course of ${patientName(patient)}`} full onClose={onClose}>
      <div className="series">
        {layout === "Grid" ? <Grid {...shared} /> : <Loop {...shared} playing={playing} onPlay={show} />}
        <div className="measures">
          <Problem error={error} />
          <Lesions study={open} {...shared} />
          <Devices study={open} {...shared} />
          <Charts {...shared} />
          <p className="footnote">
            Opacity and ratio are model output: {sight && <ModelLink name={sight.name} />}. Breath and exposure move
            them too.
          </p>
        </div>
      </div>
      <footer>
        <Segments
          aria-label="Layout"
          value={layout}
          options={LAYOUTS}
          onChange={(layout) => {
            setLayout(layout);
            show(selected, layout === "Loop");
          }}
        />
        <span className="quiet">
          A warped film is fitted to the one as taken, and given its exposure. Sizes on it are not true.
        </span>
        {study && study.id !== open && !playing && (
          <button
            onClick={() => {
              hung.hang(study.id);
              onClose();
            }}
          >
            Compare with {studyMoment(study)}
          </button>
        )}
      </footer>
    </Dialog>
  );
}
