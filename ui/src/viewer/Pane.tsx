import { useRef, type ReactNode } from "react";
import type { Image, ImageId, Patient, TimelineEntry } from "../api/types";
import { day, patientName, sexAndAge, studyDay, studyMoment } from "../common/format";
import { pointerAt, SHORTEST_DRAG } from "./gestures";
import { ImageChoice } from "./ImageChoice";
import { distance, type Point } from "./view";

export type Side = "prior" | "current";

interface Props {
  side: Side;
  /** "Prior", "Current", or what else the study is to the current one. */
  title: string;
  patient: Patient;
  entry: TimelineEntry;
  image: Image;
  /** The study's images that can take its place. */
  choices: Image[];
  onImage: (image: ImageId) => void;
  /** The keys and the toolbar act on this pane. */
  active: boolean;
  onActivate: () => void;
  onEnlarge: () => void;
  remarks?: ReactNode;
  children: ReactNode;
}

const SPACING_NOTES = { calibrated: "mm calibrated", detector: "mm at the detector" };

/** Images of one view are numbered. They keep their places when another is chosen, so frontal ones go by their keys. */
function labelled(images: Image[]) {
  const ordered = images.toSorted((a, b) => Number(a.lateral) - Number(b.lateral) || a.id - b.id);
  const names = ordered.map(({ view, lateral }) => (lateral ? "Lateral" : (view ?? "")));
  const isUnique = (name = "") => name !== "" && names.indexOf(name) === names.lastIndexOf(name);
  return ordered.map(({ id }, at) => ({
    id,
    label: isUnique(names[at]) ? names[at] : `${names[at]} ${at + 1}`.trim(),
  }));
}

export function Pane(props: Props) {
  const { side, title, patient, entry, image, choices } = props;
  const { study } = entry;
  const pressedAt = useRef<Point>([0, 0]);
  return (
    <section
      className={`pane ${side}`}
      aria-label={`${title} ${image.lateral ? "lateral " : ""}image`}
      data-active={props.active}
      onPointerDownCapture={props.onActivate}
      onWheelCapture={props.onActivate}
      onFocus={props.onActivate}
    >
      <header>
        <h2 className={`tag ${side}`}>{title}</h2>
        <span className="when">{[studyMoment(study), image.view].filter(Boolean).join(", ")}</span>
        {props.remarks}
        {choices.length > 1 && (
          <div className="segments" role="group" aria-label="Images of the study">
            {labelled(choices).map(({ id, label }) => (
              <button key={id} aria-pressed={id === image.id} onClick={() => props.onImage(id)}>
                {label}
              </button>
            ))}
          </div>
        )}
      </header>
      <div
        className="screen"
        onPointerDownCapture={(event) => (pressedAt.current = pointerAt(event))}
        // Two quick drags from one place count as a double click too.
        onDoubleClick={(event) => distance(pressedAt.current, pointerAt(event)) < SHORTEST_DRAG && props.onEnlarge()}
      >
        {props.children}
        <ImageChoice entry={entry} shown={image} />
        <p className="corner top left">
          <span>{patientName(patient)}</span>
          <span>{patient.name !== null && patient.identifier}</span>
          <span>
            {[sexAndAge(patient, study), patient.birth_date && day(patient.birth_date)].filter(Boolean).join(" · ")}
          </span>
        </p>
        <p className="corner top right">
          <span>{studyDay(study)}</span>
          <span>{study.time?.slice(0, 5)}</span>
          <span>{[image.modality, image.view].filter(Boolean).join(" ")}</span>
        </p>
        <p className="corner bottom right">
          <span>
            {image.width} × {image.height}
          </span>
          <span>{image.spacing ? SPACING_NOTES[image.spacing.source] : "pixels only"}</span>
        </p>
      </div>
    </section>
  );
}
