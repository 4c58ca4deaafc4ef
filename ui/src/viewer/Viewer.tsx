import { Crosshair, Lasso } from "lucide-react";
import { useEffect, useEffectEvent, useState, type Dispatch, type ReactNode } from "react";
import { usePicture } from "../api/pictures";
import { useAnswer } from "../api/queries";
import type { Comparison, FindingChange, ImageId, ProposedLesion } from "../api/types";
import { daysBetween, span } from "../common/format";
import { IconButton, KeyButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import type { Hung, HungStudy } from "../useHung";
import { Blink, BlinkLegend } from "./Blink";
import { followed, type Field } from "./field";
import type { Look } from "./gestures";
import { HeaderDialog } from "./HeaderDialog";
import { LandmarkBar, LandmarkLayer, useLandmarks } from "./Landmarks";
import { MapLayer, type Direction, type PlacedMap } from "./MapLayer";
import { OutliningBar, OutliningLayer, useOutlining } from "./Outlining";
import { Pane, type Side } from "./Pane";
import { isMeasuring } from "./shapes";
import { Stage } from "./Stage";
import type { Mode, Slot, ViewerAction, ViewerState } from "./state";
import { SubtractionLayer, SubtractionLegend } from "./Subtraction";
import { DEFAULT_TONE, presetsOf } from "./tone";
import { Toolbar } from "./Toolbar";
import { useTools } from "./tools";
import { pointOn, TwinCursor } from "./TwinCursor";
import { clamp, FITTED, type Size } from "./view";

const UNTOUCHED: Look = { view: FITTED, tone: DEFAULT_TONE, inverted: false, sharpened: false };

/** A lesion's ring is zoomed to this share of the film's fitted width, but no further than this zoom. */
const RING_SHARE = 0.4;
const MOST_RING_ZOOM = 4;

const NOT_ALIGNED =
  "The two films could not be aligned, so there is no subtraction, and linked views follow position only. You can align them by points.";

/** A linked pane after a change to the other. Turns, flips and a file's own tables belong to one film only. */
function following(own: Look, { view, tone, inverted, sharpened }: Partial<Look>, toOwn: Field | undefined): Look {
  return {
    view: view ? followed(view, own.view, toOwn) : own.view,
    tone: tone?.curve === 0 ? tone : own.tone,
    inverted: inverted ?? own.inverted,
    sharpened: sharpened ?? own.sharpened,
  };
}

const TWINS: Record<Slot, Slot> = {
  prior: "current",
  current: "prior",
  "prior lateral": "current lateral",
  "current lateral": "prior lateral",
};

function lateralOf(study: HungStudy | undefined): HungStudy | undefined {
  const image = study?.entry.images.slice(1).find(({ lateral }) => lateral);
  return study && image && { entry: study.entry, image };
}

export interface ShownMap {
  comparison: Comparison;
  change: FindingChange;
  /** Both changes, where one side worsened and the other improved. */
  directions: Direction[];
  /** The verdict says what the map is evidence for. */
  stated: boolean;
}

interface Props {
  hung: Hung;
  state: ViewerState;
  dispatch: Dispatch<ViewerAction>;
  map?: ShownMap;
  legend: ReactNode;
}

/** The toolbar and the panes. */
export function Viewer({ hung, state, dispatch, map, legend }: Props) {
  const { current, beside, hanging } = hung;
  const linked = useTools((tools) => tools.linked);
  // The images come first: aligning them takes as long as loading them.
  const shown = usePicture(current.image.id).picture !== undefined;
  const pair = beside && shown ? { prior: beside.image.id, current: current.image.id } : null;
  const aligning = useAnswer("align", pair);
  const alignment = aligning.data ?? undefined;
  const failed = aligning.data === null || aligning.isError;
  const byPoints = alignment !== undefined && alignment.points.length > 0;
  const onto = { prior: alignment?.to_prior, current: alignment?.to_current };

  const { looks, enlarged } = state;
  const [detailed, setDetailed] = useState(false);
  const [headerShown, setHeaderShown] = useState(false);
  // The models learn only from the image that they read.
  const modes: Mode[] = current.image.id === current.entry.images[0]?.id ? ["outlining"] : [];
  if (alignment || failed) modes.push("landmarks");
  if (hung.prior && (alignment || failed)) modes.push("blink");
  if (hung.prior && alignment) modes.push("subtraction");
  const mode = modes.includes(state.mode) ? state.mode : "side_by_side";
  const combined = mode === "blink" || mode === "subtraction";
  // Blink takes its matched exposure from the subtraction.
  const subtraction = useAnswer("subtraction", combined && alignment ? pair : null);
  const landmarks = useLandmarks(mode === "landmarks" ? pair : null, alignment?.points);
  const outlining = useOutlining(mode === "outlining" ? current.image.id : null);
  const laterals = { current: lateralOf(current), prior: lateralOf(beside) };
  const withLaterals = state.laterals && mode === "side_by_side" && laterals.current !== undefined;
  const hanged: Partial<Record<Slot, HungStudy>> = {
    current,
    prior: beside,
    ...(withLaterals && { "current lateral": laterals.current, "prior lateral": laterals.prior }),
  };
  const active = hanged[state.slot] ? state.slot : "current";
  const enlarge = beside || withLaterals ? () => dispatch({ type: "enlarge" }) : undefined;
  const imageIn = (slot: Slot) => (hanged[slot] ?? current).image.id;

  function lookOf(slot: Slot): Look {
    const own = looks[imageIn(slot)];
    if (own || slot !== "prior" || !linked) return own ?? UNTOUCHED;
    return following(UNTOUCHED, lookOf("current"), onto.prior);
  }

  /** Lateral views are not aligned, so they follow each other by position. */
  function changeLook(slot: Slot, change: Partial<Look>) {
    const changed = { [imageIn(slot)]: { ...lookOf(slot), ...change } };
    const other = TWINS[slot];
    const toOther = other === "prior" || other === "current" ? onto[other] : undefined;
    if (linked && hanged[other]) changed[imageIn(other)] = following(lookOf(other), change, toOther);
    dispatch({ type: "look", looks: changed });
  }

  const usePictureIn = (slot: Slot) => usePicture(hanged[slot]?.image.id, lookOf(slot).tone.curve, detailed);
  const pictures = {
    current: usePictureIn("current"),
    prior: usePictureIn("prior"),
    "current lateral": usePictureIn("current lateral"),
    "prior lateral": usePictureIn("prior lateral"),
  };

  function changeMode(mode: Mode) {
    dispatch({ type: "mode", mode });
    if (mode !== "side_by_side" && isMeasuring(useTools.getState().tool)) useTools.setState({ tool: "window" });
  }

  const bringIntoView = useEffectEvent((id: ImageId, { place }: ProposedLesion) => {
    const slot = (["current", "prior"] as const).find((slot) => hanged[slot]?.image.id === id);
    if (!slot) return;
    dispatch({ type: "mode", mode: "side_by_side" });
    dispatch({ type: "activate", slot });
    if (!place) return;
    const { width, height } = (hanged[slot] ?? current).image;
    const zoom = clamp((RING_SHARE * width) / (2 * place.radius), 1, MOST_RING_ZOOM);
    changeLook(slot, {
      view: { ...lookOf(slot).view, center: [place.centre[0] / width, place.centre[1] / height], zoom },
    });
  });
  useEffect(
    () =>
      useTools.subscribe(
        ({ sought }, last) => sought && sought !== last.sought && bringIntoView(sought.image, sought.lesion),
      ),
    [],
  );

  /** The model places the prior's map by the automatic alignment, which the reader's points overrule. */
  function mapsOn(side: Side): PlacedMap[] {
    if (map?.comparison[`${side}_image`] !== imageIn(side)) return [];
    const { comparison, change, directions, stated } = map;
    return directions.map((direction) => {
      const own = { rows: change.maps[direction], direction, stated };
      if (side === "current") return own;
      return byPoints && comparison.current_image === current.image.id
        ? { ...own, toImage: onto.prior }
        : { ...own, rows: change.prior_maps[direction] };
    });
  }

  function layers(side: Side, toScreen: DOMMatrix, size: Size) {
    if (mode === "landmarks") return <LandmarkLayer {...{ side, landmarks, toScreen }} />;
    if (mode === "outlining") return side === "current" && <OutliningLayer {...{ outlining, toScreen }} />;
    const [prior, now] = [pictures.prior.picture, pictures.current.picture];
    const placed = mode === "side_by_side" ? mapsOn(side) : [];
    return (
      <>
        {side === "current" && mode === "blink" && prior && now && (
          <Blink
            prior={prior}
            current={now}
            toPrior={onto.prior}
            exposure={subtraction.data?.exposure}
            look={lookOf(side)}
            size={size}
          />
        )}
        {side === "current" && mode === "subtraction" && subtraction.data && (
          <SubtractionLayer subtraction={subtraction.data} toScreen={toScreen} />
        )}
        {placed.map((map) => (
          <MapLayer key={map.direction} map={map} toScreen={toScreen} />
        ))}
        {linked && onto[side] && <TwinCursor side={side} fromOther={onto[side]} toScreen={toScreen} />}
      </>
    );
  }

  function pane(slot: Slot, remarks?: ReactNode) {
    const film = hanged[slot];
    if (!film || (enlarged && slot !== active)) return null;
    const { entry, image } = film;
    const { picture, error } = pictures[slot];
    const side = slot.startsWith("prior") ? "prior" : "current";
    const besideIt = hanged[`${side} lateral`]?.image;
    return (
      <Pane
        key={slot}
        {...{ side, entry, image, remarks }}
        title={side === "current" ? "Current" : hung.prior ? "Prior" : "Not a prior"}
        patient={hanging.patient}
        choices={slot === side ? entry.images.filter((each) => each !== besideIt || each === image) : []}
        onImage={(id) => hung.showImage(entry.study.id, id)}
        active={slot === active}
        onActivate={() => dispatch({ type: "activate", slot })}
        onEnlarge={() =>
          mode !== "landmarks" && mode !== "outlining" && !isMeasuring(useTools.getState().tool) && enlarge?.()
        }
      >
        {picture ? (
          <Stage
            key={image.id}
            image={image.id}
            drafted={slot === "current" && image.id === entry.images[0]?.id}
            proposes={slot === "current"}
            picture={picture}
            look={lookOf(slot)}
            onLook={(change) => changeLook(slot, change)}
            onCoarse={() => setDetailed(true)}
            onPoint={(at) => pointOn(side, slot === side ? at : undefined)}
            measurable={mode === "side_by_side" || (combined && side === "prior")}
          >
            {(toScreen, size) => slot === side && layers(side, toScreen, size)}
          </Stage>
        ) : (
          <div className="centred">
            {error ? <Problem error={error} /> : <Note kind="busy">Loading the image</Note>}
          </div>
        )}
      </Pane>
    );
  }

  const days = beside && daysBetween(beside.entry.study, current.entry.study);
  const priorRemarks = (
    <>
      {hung.prior && typeof days === "number" && (
        <span className="quiet">{days ? `${span(days)} earlier` : "same day"}</span>
      )}
      <span className="alignment">
        {failed && (
          <span className="caution" title={aligning.error?.message ?? NOT_ALIGNED}>
            Not aligned
          </span>
        )}
        {byPoints && <span className="quiet">Your points</span>}
        <KeyButton
          shortcut="landmarks"
          icon={Crosshair}
          pressed={mode === "landmarks"}
          disabled={!modes.includes("landmarks")}
          onClick={() => changeMode(mode === "landmarks" ? "side_by_side" : "landmarks")}
        />
      </span>
    </>
  );
  const currentRemarks = (
    <>
      {mode === "subtraction" && <span className="caution">Minus the warped prior</span>}
      {mode === "blink" && <span className="caution">Blinking with the prior</span>}
      {!beside && <span className="quiet">No prior</span>}
      <span className="alignment">
        <IconButton
          icon={Lasso}
          label="Correct the outlines, for the findings model to learn from"
          pressed={mode === "outlining"}
          disabled={!modes.includes("outlining")}
          onClick={() => changeMode(mode === "outlining" ? "side_by_side" : "outlining")}
        />
      </span>
    </>
  );

  return (
    <div className="viewer">
      <Toolbar
        look={lookOf(active)}
        onLook={(change) => changeLook(active, change)}
        presets={pictures[active].picture ? presetsOf(pictures[active].picture) : []}
        onReset={() => dispatch({ type: "reset" })}
        {...{ mode, modes, enlarged }}
        onMode={changeMode}
        onEnlarge={enlarge}
        laterals={withLaterals}
        onLaterals={laterals.current && (() => dispatch({ type: "laterals", shown: !withLaterals }))}
        onHeader={() => setHeaderShown(true)}
      />
      <div className="panes" data-laterals={withLaterals && !enlarged}>
        {withLaterals
          ? [
              pane("current", currentRemarks),
              pane("current lateral"),
              pane("prior", priorRemarks),
              pane("prior lateral"),
            ]
          : [pane("prior", priorRemarks), pane("current", currentRemarks)]}
      </div>
      {/* Always there, so that the films do not move when a map arrives. */}
      <div className="below">
        {mode === "side_by_side" && legend}
        {mode === "blink" && <BlinkLegend aligned={!failed} onAlign={() => changeMode("landmarks")} />}
        {mode === "subtraction" && (
          <SubtractionLegend query={subtraction} views={[beside?.image.view, current.image.view]} />
        )}
        {mode === "outlining" && <OutliningBar outlining={outlining} onDone={() => changeMode("side_by_side")} />}
        {mode === "landmarks" && <LandmarkBar landmarks={landmarks} onDone={() => changeMode("side_by_side")} />}
      </div>
      {headerShown && <HeaderDialog image={imageIn(active)} onClose={() => setHeaderShown(false)} />}
    </div>
  );
}
