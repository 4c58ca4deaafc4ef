import { X } from "lucide-react";
import { IconButton } from "../common/IconButton";
import { Link } from "../common/Link";
import { KeyHint } from "../keys/KeyHint";
import { HideHint } from "../viewer/HideHint";
import { useTools } from "../viewer/tools";
import type { Change } from "./useChange";
import { findingName, VERDICTS } from "./verdicts";

const EVIDENCE = "The model’s evidence for";

export function Legend({ change: { comparison, chosen, map, choose, next } }: { change: Change }) {
  const { mapThreshold } = useTools();
  if (!chosen) {
    return (
      next && (
        <p className="no-map">
          <Link onClick={next}>
            {comparison ? "Show a change map" : "Outline a finding"} <KeyHint of="nextMap" />
          </Link>
        </p>
      )
    );
  }
  const { finding } = chosen;
  const name = <strong>{findingName(finding)}</strong>;
  if (!map) {
    return (
      <section className="legend" aria-label="Outline">
        <span className="swatch lesion" />
        {name}
        <span className="words quiet">Where the model sees it. The outline is rough, and gives no size.</span>
        <HideHint />
        <IconButton icon={X} label="Remove the outline" onClick={() => choose(null)} />
      </section>
    );
  }
  const { change, directions, stated } = map;
  const empty = directions.every((each) => change.maps[each].flat().every((value) => value < mapThreshold));
  return (
    <section className="legend" aria-label="Map">
      {directions.map((direction) => (
        <span key={direction} className="swatch" data-evidence={stated ? direction : "unstated"} />
      ))}
      {name}
      <div className="segments" role="group" aria-label={EVIDENCE} title={EVIDENCE}>
        {(["improved", "stable", "worsened"] as const).map((direction) => (
          <button
            key={direction}
            aria-pressed={directions.includes(direction)}
            onClick={() => choose({ finding, direction })}
          >
            {VERDICTS[direction].name}
          </button>
        ))}
      </div>
      <span className="words quiet">{empty ? "All below the threshold" : !stated && "Not the verdict"}</span>
      <Slider label="Threshold" min={0.05} setting="mapThreshold" />
      <Slider label="Tint" min={0} setting="mapTint" />
      <HideHint />
      <IconButton icon={X} label="Remove the map" onClick={() => choose(null)} />
    </section>
  );
}

function Slider({ label, min, setting }: { label: string; min: number; setting: "mapThreshold" | "mapTint" }) {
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
