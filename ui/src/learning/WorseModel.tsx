import type { Model } from "../api/types";
import { modelName } from "../common/names";
import { Note } from "../common/Note";
import { comparisonOf } from "./Rivals";

/** The trainer's words on a model that it found worse than the one it started from. */
export function shortcomingOf(model: Model | undefined): string | undefined {
  const rivalry = model && comparisonOf(model)?.former.rivalry;
  return rivalry?.outcome === "worse" ? rivalry.summary : undefined;
}

interface Props {
  model: Model;
  onUse: () => void;
  onKeep: () => void;
}

/** Stands between a click on such a model and its use. */
export function WorseModel({ model, onUse, onKeep }: Props) {
  return (
    <section className="worse-model" aria-label="Before you switch">
      <Note kind="warning">
        {shortcomingOf(model)} Do you want to use “{modelName(model.name)}” all the same?
      </Note>
      <div className="actions">
        <button className="primary" autoFocus onClick={onKeep}>
          Keep the model in use
        </button>
        <button onClick={onUse}>Use the worse model</button>
      </div>
    </section>
  );
}
