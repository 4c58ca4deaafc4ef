import { useAnswer } from "../api/queries";
import type { Comparison } from "../api/types";
import { Note, Problem } from "../common/Note";
import { ModelLink } from "../settings/ModelCard";

/** Nothing, unless a captioner is in use. */
export function Caption({ comparison: { prior, current, warnings } }: { comparison: Comparison }) {
  const force = warnings.some(({ kind }) => kind === "forced");
  const { data: caption, error } = useAnswer("caption", { prior, current, force });
  if (!caption) return <Problem error={error} />;
  return (
    <figure className="caption" aria-label="Caption">
      <q>{caption.text}</q>
      {caption.objections.length > 0 && <Note kind="warning">{caption.objections.join(" ")}</Note>}
      <figcaption className="footnote">
        Model output, read against the findings above: <ModelLink name={caption.model} />
      </figcaption>
    </figure>
  );
}
