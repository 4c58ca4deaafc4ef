import { X } from "lucide-react";
import { IconButton } from "../common/IconButton";
import { KeyHint } from "../keys/KeyHint";
import { HideHint } from "../viewer/HideHint";
import { useTools } from "../viewer/tools";
import type { Change } from "./useChange";
import { DIRECTIONS, findingName, VERDICTS } from "./verdicts";

export function Legend({ change: { query, map, choose } }: { change: Change }) {
  const { mapWash, mapThreshold } = useTools();
  if (!map) {
    return (
      query.data && (
        <p className="no-map">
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
      <div className="segments" role="group" aria-label="The model’s evidence for" title="The model’s evidence for">
        {DIRECTIONS.map((each) => (
          <button key={each} aria-pressed={each === direction} onClick={() => choose({ finding, direction: each })}>
            {VERDICTS[each].name}
          </button>
        ))}
      </div>
      <span className="words quiet">{empty ? "All below the threshold" : !stated && "Not the verdict"}</span>
      <Slider
        label="Threshold"
        min={0.05}
        value={mapThreshold}
        onChange={(mapThreshold) => useTools.setState({ mapThreshold })}
      />
      <Slider label="Wash" min={0} value={mapWash} onChange={(mapWash) => useTools.setState({ mapWash })} />
      <HideHint />
      <IconButton icon={X} label="Remove the map" onClick={() => choose(null)} />
    </section>
  );
}

interface SliderProps {
  label: string;
  min: number;
  value: number;
  onChange: (value: number) => void;
}

function Slider({ label, min, value, onChange }: SliderProps) {
  return (
    <label title={`${label} ${value.toFixed(2)}`}>
      {label}
      <input
        type="range"
        min={min}
        max={0.95}
        step={0.05}
        value={value}
        onChange={(event) => onChange(event.target.valueAsNumber)}
      />
    </label>
  );
}
