import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Picture } from "../api/commands";
import type { ImageId } from "../api/types";
import { AnatomyLayer } from "./AnatomyLayer";
import { Boundary } from "./Boundary";
import { Film } from "./Film";
import { useGestures, type Look } from "./gestures";
import { Magnifier } from "./Magnifier";
import { MapLayer, type PlacedMap } from "./MapLayer";
import { MeasureLayer } from "./MeasureLayer";
import { SideLetters } from "./SideLetters";
import { windowOf } from "./tone";
import { useTools } from "./tools";
import { fractionsToScreen, outresolves, pixelsToScreen, scaleOf, type Size } from "./view";

const BLINK_MS = 650;

export interface StageProps {
  image: ImageId;
  picture: Picture;
  look: Look;
  onLook: (change: Partial<Look>) => void;
  /** Called when the preview no longer does the screen justice. */
  onCoarse: () => void;
  map?: PlacedMap;
  /** The aligned prior, shown in turns with the picture. */
  blinkWith?: Picture;
}

/** A picture with all that lies on it, filling its pane. */
export function Stage(props: StageProps) {
  const element = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size>();
  useLayoutEffect(() => {
    const measure = () => {
      const { clientWidth: width = 0, clientHeight: height = 0 } = element.current ?? {};
      if (width === 0 || height === 0) return;
      setSize((size) => (size?.width === width && size.height === height ? size : { width, height }));
    };
    // The observer's first call would come a frame late.
    measure();
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={element} className="stage">
      <Boundary>{size && <Layers {...props} size={size} />}</Boundary>
    </div>
  );
}

function Layers({ image, picture, look, onLook, onCoarse, map, blinkWith, size }: StageProps & { size: Size }) {
  const tool = useTools((tools) => tools.tool);
  const gestures = useGestures(picture, size, look, onLook);
  const { view } = look;
  const { center, width } = windowOf(look.tone, picture);
  const coarse = outresolves(view, picture, size) || tool === "magnifier";
  useEffect(() => {
    if (coarse) onCoarse();
  }, [coarse, onCoarse]);
  return (
    <div className="layers" data-tool={tool} {...gestures}>
      <Film picture={picture} {...look} size={size} />
      {blinkWith && <Blink picture={blinkWith} look={look} size={size} />}
      {map && <MapLayer map={map} toScreen={fractionsToScreen(view, picture, size)} />}
      <AnatomyLayer image={image} toScreen={fractionsToScreen(view, picture, size)} />
      <MeasureLayer image={image} bounds={picture} pane={size} toScreen={pixelsToScreen(view, picture, size)} />
      {tool === "magnifier" && <Magnifier picture={picture} look={look} pane={size} />}
      <p className="corner bottom left">
        W {Math.round(width)} L {Math.round(center)}
        <br />
        Zoom {Math.round(scaleOf(view, picture, size) * devicePixelRatio * 100)}%
      </p>
      {picture.edges && <SideLetters edges={picture.edges} view={view} />}
      <p className="altered">
        {picture.rehung && <strong>Rehung by its header</strong>}
        {view.flipped && <strong>Flipped</strong>}
        {view.rotation !== 0 && <strong>Rotated {view.rotation}°</strong>}
        {look.inverted && <strong>Inverted</strong>}
      </p>
    </div>
  );
}

function Blink({ picture, look, size }: { picture: Picture; look: Look; size: Size }) {
  const [priorShown, setPriorShown] = useState(true);
  useEffect(() => {
    const timer = setInterval(() => setPriorShown((shown) => !shown), BLINK_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <div className="blink" style={{ opacity: Number(priorShown) }}>
      <Film picture={picture} {...look} size={size} />
      <strong className="tag prior">Prior, aligned</strong>
    </div>
  );
}
