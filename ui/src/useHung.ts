import { useState } from "react";
import type { Hanging, Image, ImageId, StudyId, TimelineEntry } from "./api/types";

export interface HungStudy {
  entry: TimelineEntry;
  /** The one of its images that is on screen. */
  image: Image;
}

/** Which studies and images are on screen. */
export interface Hung {
  hanging: Hanging;
  current: HungStudy;
  beside?: HungStudy;
  /** The study beside the current one, when it is known to be earlier. Only then has change a direction. */
  prior: StudyId | null;
  hang: (study: StudyId) => void;
  showImage: (study: StudyId, image: ImageId) => void;
}

export function useHung(hanging: Hanging | undefined): Hung | undefined {
  const [chosen, hang] = useState<StudyId>();
  const [shownImages, setShownImages] = useState<Record<StudyId, ImageId>>({});

  function find(study: StudyId | null | undefined): HungStudy | undefined {
    const entry = hanging?.timeline.find((entry) => entry.study.id === study);
    const image = entry?.images.find(({ id }) => id === shownImages[entry.study.id]) ?? entry?.images[0];
    return entry && image && { entry, image };
  }

  const current = find(hanging?.study);
  if (!hanging || !current) return undefined;
  const beside = find(chosen) ?? find(hanging.prior);
  return {
    hanging,
    current,
    beside,
    prior: hanging.earlier.find((study) => study === beside?.entry.study.id) ?? null,
    hang,
    showImage: (study, image) => setShownImages({ ...shownImages, [study]: image }),
  };
}
