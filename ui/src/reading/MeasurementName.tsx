import { Pencil } from "lucide-react";
import { useRef, useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ImageId, Measurement } from "../api/types";
import { leaveField } from "../keys/keyboard";
import { SHORTCUTS } from "../keys/table";
import { attempt } from "../room";
import { isSize } from "../viewer/shapes";

const TUBES = ["Endotracheal tube", "Tracheostomy tube"];

interface Props {
  image: ImageId;
  measurement: Measurement;
  fixed: boolean;
}

/** What was measured. Its name begins its sentence, and makes a distance or an ellipse a lesion that is followed. */
export function MeasurementName({ image, measurement, fixed }: Props) {
  const { uid, tool, points, label } = measurement;
  const [editing, setEditing] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  const isNaming = editing && isSize(tool);
  const nodule = useAnswer("nodule_at", isNaming && !label ? { image, outline: points } : null).data;
  const followed = useAnswer("proposed_lesions", isNaming ? { image } : null).data ?? [];
  const shown = label || SHORTCUTS[tool].does;
  if (fixed || tool === "cardiothoracic_ratio") return <span className={label ? undefined : "quiet"}>{shown}</span>;

  function save(name: string) {
    setEditing(false);
    if (name !== label) attempt(call("save_measurement", { image, annotation: { uid, tool, points, label: name } }));
  }
  // An arrow is nothing without its label.
  if (!editing && tool !== "arrow") {
    return (
      <button className={label ? "name" : "name quiet"} title="Name it" onClick={() => setEditing(true)}>
        {shown} <Pencil />
      </button>
    );
  }
  const lesions = new Set([...(nodule ? [nodule] : []), ...followed].map(({ name }) => name));
  return (
    <span
      className="naming"
      onBlur={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget) || save(field.current?.value ?? label)
      }
    >
      <input
        ref={field}
        aria-label={tool === "arrow" ? "What the arrow points at" : "What was measured"}
        placeholder={tool === "arrow" ? "What the arrow points at" : "Name"}
        defaultValue={label}
        autoFocus={editing}
        onKeyDown={({ key }) => key === "Enter" && leaveField()}
      />
      {(tool === "tip_to_carina" ? TUBES : [...lesions]).map((name) => (
        // By the time of a click, the field has lost the focus and taken its buttons with it.
        <button key={name} onPointerDown={() => save(name)} onClick={({ detail }) => detail === 0 && save(name)}>
          {name}
        </button>
      ))}
    </span>
  );
}
