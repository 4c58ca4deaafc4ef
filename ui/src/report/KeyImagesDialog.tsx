import { thumbnailUrl } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ImageId, ReportContent } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Problem } from "../common/Note";
import type { Editor } from "./editor";

interface Props {
  editor: Editor;
  content: ReportContent;
  onClose: () => void;
}

export function KeyImagesDialog({ editor, content, onClose }: Props) {
  const { data: offers = [], error } = useAnswer("key_image_offers", { study: editor.study });
  const chosen = content.key_images ?? offers.filter(({ is_usual }) => is_usual).map(({ image }) => image);
  function toggle(image: ImageId) {
    const key_images = chosen.includes(image) ? chosen.filter((each) => each !== image) : [...chosen, image];
    editor.edit((before) => ({ ...before, key_images }));
  }
  return (
    <Dialog title="Key images" wide onClose={onClose}>
      <DialogBody>
        <p className="quiet">
          These are printed with the report, each with its measurements. Signing fixes the choice.
        </p>
        <div className="key-images">
          {offers.map(({ image, caption }) => (
            <label key={image}>
              <img src={thumbnailUrl(image)} alt="" loading="lazy" />
              <span>
                <input type="checkbox" checked={chosen.includes(image)} onChange={() => toggle(image)} />
                {caption}
              </span>
            </label>
          ))}
        </div>
        <Problem error={error} />
      </DialogBody>
      <footer>
        <button className="primary" onClick={onClose}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}
