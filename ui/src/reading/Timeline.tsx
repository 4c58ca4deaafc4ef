import { BookOpen, ChartLine, Sparkles } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { thumbnailUrl } from "../api/commands";
import type { StudyId, TimelineEntry } from "../api/types";
import { briefDay, span, STATUS_NAMES, studyDay, studyMoment, theStudy } from "../common/format";
import { IconButton } from "../common/IconButton";
import { StatusBadge } from "../common/StatusBadge";
import { useKeyName } from "../keys/bindings";
import { useShortcut } from "../keys/keyboard";
import { SHORTCUTS } from "../keys/table";
import { openStudy } from "../room";
import { SeriesDialog } from "../series/SeriesDialog";
import type { Hung } from "../useHung";

/** `used` are the studies that the draft read. */
export function Timeline({ hung, used }: { hung: Hung; used: StudyId[] }) {
  const { timeline, earlier, study: current, same_view_prior: sameView } = hung.hanging;
  const [seriesShown, setSeriesShown] = useState(false);
  const beside = hung.beside?.entry.study.id;
  const position = timeline.findIndex(({ study }) => study.id === current);
  const open = (entry: TimelineEntry | undefined) => entry && openStudy(entry.study.id);
  useShortcut("stepInTimeline", (place) => open(timeline[position + (place === 0 ? -1 : 1)]));

  const priorPosition = hung.prior === null ? earlier.length : earlier.indexOf(hung.prior);
  const hang = (study: StudyId | undefined) => study !== undefined && hung.hang(study);
  useShortcut("stepPrior", (place) => hang(earlier[priorPosition + (place === 0 ? -1 : 1)]));
  const seriesKey = useKeyName("series");
  useShortcut("series", timeline.length > 1 && (() => setSeriesShown(true)));

  return (
    <section className="timeline" aria-label="Timeline">
      <ol onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}>
        {timeline.map((entry) => {
          const { id } = entry.study;
          const role = id === current ? "current" : id === beside ? "prior" : undefined;
          return <Tile key={id} entry={entry} role={role} used={used.includes(id)} onHang={() => hung.hang(id)} />;
        })}
      </ol>
      {sameView !== null && sameView !== beside && (
        <button className="same-view" onClick={() => hung.hang(sameView)}>
          Latest {hung.current.entry.images[0]?.view} prior
        </button>
      )}
      <button
        className="series-button"
        title={`${SHORTCUTS.series.does} (${seriesKey})`}
        disabled={timeline.length < 2}
        onClick={() => setSeriesShown(true)}
      >
        <ChartLine /> Course
      </button>
      {seriesShown && <SeriesDialog hung={hung} onClose={() => setSeriesShown(false)} />}
    </section>
  );
}

interface TileProps {
  entry: TimelineEntry;
  role?: "current" | "prior";
  used: boolean;
  onHang: () => void;
}

function Tile({ entry: { study, images, days_since_previous: days }, role, used, onHang }: TileProps) {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    const strip = item.current?.parentElement;
    if (!role || !strip) return;
    const observer = new ResizeObserver(() => item.current?.scrollIntoView({ block: "nearest", inline: "nearest" }));
    observer.observe(strip);
    return () => observer.disconnect();
  }, [role]);
  const views = images.map(({ view, lateral }) => (lateral ? "Lat" : view));
  const interval = days !== null && (days === 0 ? "same day" : `+${span(days)}`);
  // A narrow tile has no room for all of this.
  const about = [
    studyMoment(study),
    !study.date && study.sequence !== null && "date unknown",
    ...new Set(views),
    interval,
    STATUS_NAMES[study.status],
  ]
    .filter(Boolean)
    .join(", ");
  return (
    <li ref={item} className={role}>
      {interval && <span className="interval">{interval}</span>}
      <button
        className="tile"
        title={role ? about : `${about}\nHang beside the current study`}
        aria-current={role === "current"}
        onClick={role === "current" ? undefined : onHang}
      >
        {images[0] && <img src={thumbnailUrl(images[0].id)} alt="" loading="lazy" draggable={false} />}
        <span className="when">{studyDay(study)}</span>
        <span className="brief">
          {briefDay(study)}
          <small>{days === 0 ? study.time?.slice(0, 5) : interval || study.date?.slice(0, 4)}</small>
        </span>
        <span className="quiet">
          {[study.time?.slice(0, 5), ...new Set(views)].filter(Boolean).join(" ")}
          {used && (
            <span className="used" role="img" aria-label="Used by the draft" title="Used by the draft">
              <Sparkles />
            </span>
          )}
        </span>
        <StatusBadge status={study.status} />
      </button>
      {role !== "current" && (
        <IconButton icon={BookOpen} label={`Read ${theStudy(study)}`} onClick={() => openStudy(study.id)} />
      )}
    </li>
  );
}
