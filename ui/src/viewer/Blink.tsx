import { useEffect, useMemo, useState } from "react";
import type { Picture } from "../api/commands";
import { Link } from "../common/Link";
import { unaligned, type Field } from "./field";
import { Film } from "./Film";
import type { Look } from "./gestures";
import type { Size } from "./view";
import { warped } from "./warp";

const BLINK_MS = 650;

interface Props {
  prior: Picture;
  current: Picture;
  /** Without it the prior is shown as it was taken. */
  toPrior?: Field;
  exposure?: number[];
  look: Look;
  size: Size;
}

/** Covers the current image with the prior, half of the time. */
export function Blink({ prior, current, toPrior, exposure, look, size }: Props) {
  const picture = useMemo(
    () => warped(prior, current, toPrior ?? unaligned(current, prior), exposure),
    [prior, current, toPrior, exposure],
  );
  const [priorShown, setPriorShown] = useState(true);
  useEffect(() => {
    const timer = setInterval(() => setPriorShown((shown) => !shown), BLINK_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <div className="blink" style={{ opacity: Number(priorShown) }}>
      <Film picture={picture} {...look} size={size} />
      <strong className="tag prior">{toPrior ? "Prior, warped" : "Prior, not aligned"}</strong>
    </div>
  );
}

export function BlinkLegend({ aligned, onAlign }: { aligned: boolean; onAlign: () => void }) {
  return (
    <section className="legend" aria-label="Blink">
      <strong>Blink</strong>
      {aligned ? (
        <span className="quiet">The prior is warped to fit the current film. Compare sizes side by side.</span>
      ) : (
        <>
          <span className="caution">The films are not aligned, so everything moves.</span>
          <Link onClick={onAlign}>Align by points</Link>
        </>
      )}
    </section>
  );
}
