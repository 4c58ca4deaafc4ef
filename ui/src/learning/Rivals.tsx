import { useEffect, useRef } from "react";
import type { Evaluation, FormerScores, Model, ModelScore } from "../api/types";
import { count, percent } from "../common/format";
import { Note } from "../common/Note";
import { isPlanned, ownName, range, SENSITIVITY, useModel } from "../settings/scores";

const HEADLINES: Record<string, string> = {
  plan_macro_f1: "Findings reported rightly (macro F1)",
  finding_macro_f1: "Findings reported rightly (macro F1)",
  comparison_accuracy: "Changes stated rightly",
  bleu_4: "Wording shared with the signed report (BLEU-4)",
  macro_accuracy: "Verdicts right, each class counting alike",
  direction: "Improved told from worsened",
};
/** With fewer, the intervals themselves cannot be trusted. */
const ENOUGH = 20;

type Compared = Evaluation & { former: FormerScores };

export function comparisonOf({ evaluations }: Model): Compared | undefined {
  return evaluations.find((evaluation): evaluation is Compared => evaluation.former !== undefined);
}

function rowsOf(compared: Compared) {
  const { scores, former } = compared;
  // A plan words consolidation and pneumonia as opacity, which this score would count as misses.
  const unfit = isPlanned(compared) ? "finding_macro_f1" : undefined;
  const titled = [
    ...scores.filter(({ name }) => name !== unfit).map((score) => ({ score, title: HEADLINES[score.name] })),
    ...scores
      .filter(({ name }) => name.startsWith(ownName(compared, SENSITIVITY)))
      .map((score) => ({ score, title: `Finds ${score.name.slice(ownName(compared, SENSITIVITY).length)}` })),
  ];
  return titled.flatMap(({ score, title }) => {
    const before = former.scores.find(({ name }) => name === score.name);
    return title && before ? { title, before, after: score } : [];
  });
}

function judgement(before: ModelScore, after: ModelScore): string {
  if (after.count < ENOUGH) return "Too few";
  if (after.interval[0] > before.interval[1]) return "Better";
  return after.interval[1] < before.interval[0] ? "Worse" : "Unclear";
}

/** A fine-tuned model beside the one that it started from, with the one click that switches or rolls back. */
export function Rivals({ model, onUse }: { model: Model; onUse: (name: string) => void }) {
  const compared = comparisonOf(model);
  const former = useModel(compared?.former.model);
  const section = useRef<HTMLElement>(null);
  useEffect(() => section.current?.scrollIntoView({ block: "nearest" }), [model.name]);
  if (!compared) return null;

  const { model: formerName, patients } = compared.former;
  const seeing = compared.scores.find(
    ({ name }) => name === (isPlanned(compared) ? "plan_macro_f1" : "finding_macro_f1") || name === "macro_accuracy",
  );
  return (
    <section className="rivals" aria-label="Former and new model" ref={section}>
      <div className="actions">
        <h3 className="spacer">
          {model.name} against {formerName}, on the same{" "}
          {count(patients, compared.synthetic ? "held-out phantom" : "held-out patient")}
        </h3>
        {model.in_use ? (
          former && <button onClick={() => onUse(formerName)}>Roll back</button>
        ) : (
          <button className="primary" onClick={() => onUse(model.name)}>
            Switch to the new model
          </button>
        )}
      </div>
      {patients < ENOUGH && <Note kind="warning">So few patients cannot show which model is better.</Note>}
      {seeing && seeing.value <= seeing.baseline && (
        <Note kind="warning">
          On these films the new model was right no more often than a guess that never sees them.
        </Note>
      )}
      <table>
        <thead>
          <tr>
            <th>Score, with its 95% interval</th>
            <th>Cases</th>
            <th>Image-blind</th>
            <th>Former</th>
            <th>New</th>
            <th>New is</th>
          </tr>
        </thead>
        <tbody>
          {rowsOf(compared).map(({ title, before, after }) => (
            <tr key={title} data-judgement={judgement(before, after)}>
              <td>{title}</td>
              <td>{after.count}</td>
              <td>{percent(after.baseline)}</td>
              {[before, after].map((score, column) => (
                <td key={column} className="unbroken">
                  {percent(score.value)} <small>{range(score)}</small>
                </td>
              ))}
              <td className="unbroken">{judgement(before, after)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p className="footnote">
        Image-blind is what a guess scores that never sees the film. “Unclear” means that the intervals overlap. Signed
        reports that began as the former model’s drafts favour it.
      </p>
    </section>
  );
}
