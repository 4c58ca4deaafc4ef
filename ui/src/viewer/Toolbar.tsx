import {
  ArrowDownToDot,
  CircleDashed,
  Contrast,
  Diff,
  Eye,
  FileText,
  CaretsToAxisDashedVertical,
  Grid2x2,
  Hand,
  Heart,
  Link2,
  Maximize2,
  MoveUpLeft,
  RotateCw,
  Ruler,
  Scan,
  ScanSearch,
  Spline,
  SunMedium,
  Triangle,
  TriangleRight,
  ZoomIn,
  type LucideIcon,
} from "lucide-react";
import { KeyButton } from "../common/IconButton";
import { leaveField, useShortcut } from "../keys/keyboard";
import type { Look } from "./gestures";
import { isMeasuring, isSize } from "./shapes";
import type { Mode } from "./state";
import type { Preset } from "./tone";
import { useTools, type Tool } from "./tools";
import { mirrored, nudged, rotated, zoomed } from "./view";

const ZOOM_STEP = 1.25;
const PAN_STEP = 0.1;

const VIEWING: [Tool, LucideIcon][] = [
  ["window", SunMedium],
  ["pan", Hand],
  ["zoom", ZoomIn],
  ["magnifier", ScanSearch],
];
const MEASURING: [Tool, LucideIcon][] = [
  ["length", Ruler],
  ["angle", TriangleRight],
  ["ellipse", CircleDashed],
  ["arrow", MoveUpLeft],
  ["cardiothoracic_ratio", Heart],
  ["tip_to_carina", ArrowDownToDot],
];

interface Props {
  look: Look;
  onLook: (change: Partial<Look>) => void;
  presets: Preset[];
  onReset: () => void;
  mode: Mode;
  /** Those that the hung films allow. */
  modes: Mode[];
  onMode: (mode: Mode) => void;
  enlarged: boolean;
  /** Absent while only one study hangs. */
  onEnlarge?: () => void;
  laterals: boolean;
  /** Absent for a study with no lateral view. */
  onLaterals?: () => void;
  onHeader: () => void;
}

export function Toolbar(props: Props) {
  const { look, onLook, presets, onReset, mode, modes, onMode, enlarged, onEnlarge, laterals, onLaterals, onHeader } =
    props;
  const tools = useTools();
  const { view, tone, inverted, sharpened } = look;
  const preset = presets.findIndex(
    ({ shift, spread, curve }) => shift === tone.shift && spread === tone.spread && curve === tone.curve,
  );
  const choosePreset = (index: number) => presets[index] && onLook({ tone: presets[index] });
  useShortcut("preset", choosePreset);
  useShortcut("zoomStep", (place) => onLook({ view: zoomed(view, place === 0 ? ZOOM_STEP : 1 / ZOOM_STEP) }));
  useShortcut("panStep", (place) => {
    const towards = (back: number, forth: number) => PAN_STEP * (Number(place === forth) - Number(place === back));
    onLook({ view: nudged(view, [towards(0, 1), towards(2, 3)]) });
  });

  const toolButton = ([tool, icon]: [Tool, LucideIcon]) => (
    <KeyButton
      key={tool}
      shortcut={tool}
      icon={icon}
      pressed={tool === tools.tool}
      onClick={() => {
        useTools.setState({ tool, sought: isSize(tool) ? tools.sought : null });
        // Only a film as it was taken is measured.
        if (isMeasuring(tool)) onMode("side_by_side");
      }}
    />
  );
  const toggle = (shortcut: "outlines" | "link", icon: LucideIcon, name: "outlinesShown" | "linked") => (
    <KeyButton
      {...{ shortcut, icon }}
      pressed={tools[name]}
      onClick={() => useTools.setState({ [name]: !tools[name] })}
    />
  );
  const modeButton = (name: "blink" | "subtraction", icon: LucideIcon) => (
    <KeyButton
      shortcut={name}
      icon={icon}
      pressed={mode === name}
      disabled={!modes.includes(name)}
      onClick={() => onMode(mode === name ? "side_by_side" : name)}
    />
  );

  return (
    <div className="toolbar" role="group" aria-label="Tools">
      <div>{VIEWING.map(toolButton)}</div>
      <div>
        {MEASURING.map(toolButton)}
        {toggle("outlines", Spline, "outlinesShown")}
      </div>
      <div>
        <select
          aria-label="Window preset"
          value={preset}
          onChange={(event) => {
            choosePreset(Number(event.target.value));
            leaveField();
          }}
        >
          {preset < 0 && <option value={-1}>Adjusted</option>}
          {presets.map(({ name }, index) => (
            <option key={index} value={index}>
              {index + 1} · {name}
            </option>
          ))}
        </select>
        <KeyButton
          shortcut="invert"
          icon={Contrast}
          pressed={inverted}
          onClick={() => onLook({ inverted: !inverted })}
        />
        <KeyButton
          shortcut="sharpen"
          icon={Triangle}
          pressed={sharpened}
          onClick={() => onLook({ sharpened: !sharpened })}
        />
        <KeyButton shortcut="rotate" icon={RotateCw} onClick={() => onLook({ view: rotated(view) })} />
        <KeyButton
          shortcut="flip"
          icon={CaretsToAxisDashedVertical}
          pressed={view.flipped}
          onClick={() => onLook({ view: mirrored(view) })}
        />
        <KeyButton shortcut="reset" icon={Scan} onClick={onReset} />
      </div>
      <div>
        {toggle("link", Link2, "linked")}
        {modeButton("blink", Eye)}
        {modeButton("subtraction", Diff)}
        <KeyButton shortcut="laterals" icon={Grid2x2} pressed={laterals} onClick={onLaterals} />
        <KeyButton shortcut="enlarge" icon={Maximize2} pressed={enlarged} onClick={onEnlarge} />
        <KeyButton shortcut="header" icon={FileText} onClick={onHeader} />
      </div>
    </div>
  );
}
