import { call } from "../api/commands";
import type { Image, ImageId, TimelineEntry } from "../api/types";
import { attempt } from "../room";

/** Makes the image on screen the one that its study is read on, or takes that choice back. */
export function ImageChoice({ entry: { study, images }, shown }: { entry: TimelineEntry; shown: Image }) {
  const choose = (image: ImageId | null) => attempt(call("choose_image", { study: study.id, image }));
  const isRead = shown.id === images[0]?.id;
  if (isRead ? !shown.chosen : shown.lateral) return null;
  return (
    <button className="image-choice" onClick={() => choose(isRead ? null : shown.id)}>
      {isRead ? "Undo the choice of this image" : "Read the study on this image"}
    </button>
  );
}
