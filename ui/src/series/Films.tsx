import { Pause, Play } from "lucide-react";
import { useEffect, useEffectEvent, type CSSProperties } from "react";
import { studyMoment } from "../common/format";
import { IconButton } from "../common/IconButton";
import type { SeriesFilm } from "./useSeries";

const FRAME_MS = 700;
/** With more columns the films would be too small to read, so the grid scrolls instead. */
const MOST_COLUMNS = 6;
const STATES = { reference: "As taken", warped: "Warped", unaligned: "Not aligned" };

interface Props {
  films: SeriesFilm[];
  selected: number;
  onSelect: (index: number) => void;
}

function Frame({ film: { study, image, picture } }: { film: SeriesFilm }) {
  return (
    <>
      <span className="when">{[studyMoment(study), image.view].filter(Boolean).join(", ")}</span>
      <span className="picture">
        {picture && <img src={picture.url} alt="" draggable={false} />}
        <span className="state" data-state={picture?.state}>
          {picture ? STATES[picture.state] : "Aligning"}
        </span>
      </span>
    </>
  );
}

export function Grid({ films, selected, onSelect }: Props) {
  const columns = Math.min(Math.ceil(Math.sqrt(1.2 * films.length)), films.length, MOST_COLUMNS);
  return (
    <div className="grid" style={{ "--columns": columns } as CSSProperties}>
      {films.map((film, index) => (
        <button key={film.image.id} className="frame" aria-current={index === selected} onClick={() => onSelect(index)}>
          <Frame film={film} />
        </button>
      ))}
    </div>
  );
}

export function Loop({
  films,
  selected,
  onSelect,
  playing,
  onPlay,
}: Props & { playing: boolean; onPlay: (index: number, playing: boolean) => void }) {
  const advance = useEffectEvent(() => {
    const ready = films.flatMap(({ picture }, index) => (picture ? [index] : []));
    onPlay(ready.find((index) => index > selected) ?? ready[0] ?? selected, true);
  });
  useEffect(() => {
    if (!playing) return;
    const timer = setInterval(() => advance(), FRAME_MS);
    return () => clearInterval(timer);
  }, [playing]);
  return (
    <div className="loop">
      {/* All are kept loaded, so that none flickers in. */}
      {films.map((film, index) => (
        <div key={film.image.id} className="frame" aria-current={index === selected}>
          <Frame film={film} />
        </div>
      ))}
      <div className="actions">
        <IconButton
          icon={playing ? Pause : Play}
          label={playing ? "Pause" : "Play"}
          onClick={() => onPlay(selected, !playing)}
        />
        <input
          type="range"
          aria-label="Film"
          max={films.length - 1}
          value={selected}
          onChange={(event) => onSelect(event.target.valueAsNumber)}
        />
      </div>
    </div>
  );
}
