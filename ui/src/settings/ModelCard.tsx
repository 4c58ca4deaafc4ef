import { Sparkles } from "lucide-react";
import Markdown from "markdown-to-jsx/react";
import type { ReactNode } from "react";
import { Dialog, DialogBody } from "../common/Dialog";
import { useModel } from "../common/scores";
import { useRoom } from "../room";

/** Marks model output, and leads to the model's card. */
export function ModelLink({ name }: { name: string }) {
  return (
    <button
      className="link model"
      title="The model’s card and measured scores"
      onClick={() => useRoom.setState({ modelCard: name })}
    >
      <Sparkles /> <span>{name}</span>
    </button>
  );
}

/** A card comes with a model folder from anywhere: its HTML stays text, and its links and pictures lead nowhere. */
const INERT = {
  disableParsingRawHTML: true,
  overrides: { a: ({ children }: { children?: ReactNode }) => <>{children}</>, img: () => null },
};

export function ModelCard() {
  const model = useModel(useRoom((room) => room.modelCard));
  if (!model) return null;
  return (
    <Dialog title="Model card" wide onClose={() => useRoom.setState({ modelCard: null })}>
      <DialogBody>
        <article className="card">
          <Markdown options={INERT}>{model.card}</Markdown>
        </article>
      </DialogBody>
    </Dialog>
  );
}
