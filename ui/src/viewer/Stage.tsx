import { useEffect, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import type { Picture } from "../api/commands";
import type { ImageId } from "../api/types";
import { filmsView } from "../room";
import { AnatomyLayer } from "./AnatomyLayer";
import { Boundary } from "./Boundary";
import { Film } from "./Film";
import { pointerAt, useGestures, type Look } from "./gestures";
import { Magnifier } from "./Magnifier";
import { MeasureLayer } from "./MeasureLayer";
import { SideLetters } from "./SideLetters";
import { windowOf } from "./tone";
import { shownImages, useTools } from "./tools";
import { apply, fractionsToScreen, outresolves, pixelsToScreen, scaleOf, type Point, type Size } from "./view";

interface Props {
  image: ImageId;
  /** It is the film that the draft is of. */
  drafted: boolean;
  /** It shows where the patient's lesions should lie. */
  proposes: boolean;
  picture: Picture;
  look: Look;
  onLook: (change: Partial<Look>) => void;
  /** Called when the preview no longer does the screen justice. */
  onCoarse: () => void;
  /** Told where the pointer rests, in fractions of the image. */
  onPoint: (at?: Point) => void;
  /** False while anything warped is on screen, or while clicks mean something else. */
  measurable: boolean;
  /** What lies on the picture. `toScreen` places fractions of it. */
  children: (toScreen: DOMMatrix, size: Size) => ReactNode;
}

/** A picture with all that lies on it, filling its pane. */
export function Stage(props: Props) {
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
    const observer = new (filmsView().ResizeObserver)(measure);
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={element} className="stage">
      <Boundary>{size && <Layers {...props} size={size} />}</Boundary>
    </div>
  );
}

function Layers(props: Props & { size: Size }) {
  const { image, picture, look, onLook, onCoarse, onPoint, measurable, children, size } = props;
  const tool = useTools((tools) => tools.tool);
  const gestures = useGestures(picture, size, look, onLook);
  const { view } = look;
  const { center, width } = windowOf(look.tone, picture);
  const toScreen = fractionsToScreen(view, picture, size);
  const coarse = outresolves(view, picture, size) || tool === "magnifier";
  useEffect(() => {
    if (coarse) onCoarse();
  }, [coarse, onCoarse]);
  useEffect(() => void shownImages.add(image), [image]);
  return (
    <div
      className="layers"
      data-tool={tool}
      {...gestures}
      onPointerMoveCapture={(event) => onPoint(apply(toScreen.inverse(), pointerAt(event)))}
      onPointerLeave={() => onPoint()}
    >
      <Film picture={picture} {...look} size={size} />
      {children(toScreen, size)}
      <AnatomyLayer image={image} drafted={props.drafted} toScreen={toScreen} />
      {measurable && (
        <MeasureLayer
          image={image}
          proposes={props.proposes}
          bounds={picture}
          pane={size}
          toScreen={pixelsToScreen(view, picture, size)}
        />
      )}
      {tool === "magnifier" && <Magnifier picture={picture} look={look} pane={size} />}
      <p className="corner bottom left">
        W {Math.round(width)} L {Math.round(center)}
        <br />
        Zoom {Math.round(scaleOf(view, picture, size) * filmsView().devicePixelRatio * 100)}%
      </p>
      {picture.edges && <SideLetters edges={picture.edges} view={view} />}
      <p className="altered">
        {picture.rehung && <strong>Rehung by its header</strong>}
        {view.flipped && <strong>Flipped</strong>}
        {view.rotation !== 0 && <strong>Rotated {view.rotation}°</strong>}
        {look.inverted && <strong>Inverted</strong>}
        {look.sharpened && <strong>Sharpened</strong>}
      </p>
    </div>
  );
}
