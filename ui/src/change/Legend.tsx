import { X } from "lucide-react";
import { Segments } from "../common/Form";
import { IconButton } from "../common/IconButton";
import { KeyHint } from "../keys/KeyHint";
import { HideHint } from "../viewer/HideHint";
import { useTools } from "../viewer/tools";
import type { Change } from "./useChange";
import { findingName } from "./verdicts";

const DIRECTIONS = { improved: "Improved", stable: "Stable", worsened: "Worsened" };

export function Legend({ change: { query, map, choose } }: { change: Change }) {
  const { mapThreshold } = useTools();
  if (!map) {
    return (
      query.data && (
        <p className="no-map quiet">
          No map is shown. <KeyHint of="nextMap" /> lays each finding’s on the films in turn.
        </p>
      )
    );
  }
  const { comparison, change, direction, stated } = map;
  const { finding } = change;
  const empty = change.maps[direction].every((row) => row.every((value) => value < mapThreshold));
  return (
    <section className="legend" aria-label="Map">
      <span className="swatch" data-evidence={stated ? direction : "unstated"} />
      <strong>{findingName(comparison.plan.find(({ judged_as }) => judged_as === finding)?.finding ?? finding)}</strong>
      <Segments
        aria-label="The model’s evidence for"
        title="The model’s evidence for"
        value={direction}
        options={DIRECTIONS}
        onChange={(direction) => choose({ finding, direction })}
      />
      <span className="words quiet">{empty ? "All below the threshold" : !stated && "Not the verdict"}</span>
      <Slider label="Threshold" min={0.05} setting="mapThreshold" />
      <Slider label="Wash" min={0} setting="mapWash" />
      <HideHint />
      <IconButton icon={X} label="Remove the map" onClick={() => choose(null)} />
    </section>
  );
}

function Slider({ label, min, setting }: { label: string; min: number; setting: "mapThreshold" | "mapWash" }) {
  const value = useTools((tools) => tools[setting]);
  return (
    <label title={`${label} ${value.toFixed(2)}`}>
      {label}
      <input
        type="range"
        min={min}
        max={0.95}
        step={0.05}
        value={value}
        onChange={(event) => useTools.setState({ [setting]: event.target.valueAsNumber })}
      />
    </label>
  );
}
