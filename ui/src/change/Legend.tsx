import { EyeOff, X } from "lucide-react";
import { useEffect } from "react";
import { IconButton } from "../common/IconButton";
import { SHORTCUTS, useShortcut } from "../common/shortcuts";
import { MAP_COLOURS } from "../viewer/MapLayer";
import { useTools } from "../viewer/tools";
import type { ShownMap } from "../viewer/Viewer";
import type { Choice } from "./useChange";
import { DIRECTIONS, findingName, VERDICTS } from "./verdicts";

function useHideWhileHeld() {
  useShortcut("hideMap", () => useTools.setState({ mapHidden: true }));
  useEffect(() => {
    const show = () => useTools.setState({ mapHidden: false });
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("keyup", ({ key }) => SHORTCUTS.hideMap.keys.includes(key.toUpperCase()) && show(), { signal });
    addEventListener("blur", show, { signal });
    return () => {
      listening.abort();
      show();
    };
  }, []);
}

export function Legend({
  map: { comparison, change, direction },
  onChoose,
}: {
  map: ShownMap;
  onChoose: (choice?: Choice) => void;
}) {
  const { mapOpacity, mapThreshold } = useTools();
  const { finding } = change;
  useHideWhileHeld();
  const peak = Math.max(...change.maps[direction].flat());
  const colours = MAP_COLOURS[direction].map((colour) => `rgb(${colour.join(" ")})`);
  return (
    <section className="legend" aria-label="Map">
      <strong>{findingName(comparison.plan.find(({ judged_as }) => judged_as === finding)?.finding ?? finding)}</strong>
      <div className="segments" role="group" aria-label="Evidence for">
        {DIRECTIONS.map((each) => (
          <button key={each} aria-pressed={each === direction} onClick={() => onChoose({ finding, direction: each })}>
            {VERDICTS[each].name}
          </button>
        ))}
      </div>
      {peak > mapThreshold ? (
        <span className="scale" title="The model’s evidence, from the threshold to the top of its scale">
          {mapThreshold.toFixed(2)}
          <span style={{ background: `linear-gradient(to right, ${colours.join()})` }} />1
        </span>
      ) : (
        <span className="scale">All below {mapThreshold.toFixed(2)}</span>
      )}
      <Slider label="Threshold" value={mapThreshold} onChange={(value) => useTools.setState({ mapThreshold: value })} />
      <Slider label="Opacity" value={mapOpacity} onChange={(value) => useTools.setState({ mapOpacity: value })} />
      <span className="hint" title={SHORTCUTS.hideMap.does}>
        <EyeOff /> <kbd>{SHORTCUTS.hideMap.keys}</kbd>
      </span>
      <IconButton icon={X} label="Remove the map" onClick={() => onChoose()} />
    </section>
  );
}

function Slider({ label, value, onChange }: { label: string; value: number; onChange: (value: number) => void }) {
  return (
    <label>
      {label}
      <input
        type="range"
        min={0.05}
        max={0.95}
        step={0.05}
        value={value}
        onChange={(event) => onChange(event.target.valueAsNumber)}
      />
    </label>
  );
}
