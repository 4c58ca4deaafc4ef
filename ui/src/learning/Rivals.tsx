import { useEffect, useRef } from "react";
import type { Baseline, Evaluation, Model, Outcome } from "../api/types";
import { count, percent } from "../common/format";
import { modelName } from "../common/names";
import { Note } from "../common/Note";
import { isPlanned, range, readersScores, useModel } from "../common/scores";
import { Table } from "../common/Table";

const OUTCOMES: Record<Outcome, string> = { better: "Better", worse: "Worse", undecided: "Unclear" };

type Compared = Evaluation & { former: Baseline };

export function comparisonOf({ evaluations }: Model): Compared | undefined {
  return evaluations.find((evaluation): evaluation is Compared => evaluation.former !== undefined);
}

function rowsOf(compared: Compared) {
  const { former } = compared;
  return readersScores(compared).flatMap(({ score, title }) => {
    const before = former.scores.find(({ name }) => name === score.name);
    const outcome = former.rivalry?.gains.find(({ name }) => name === score.name)?.outcome;
    return before ? { title, before, after: score, outcome } : [];
  });
}

/** A fine-tuned model beside the one that it started from, with the one click that switches or rolls back. */
export function Rivals({ model, onUse }: { model: Model; onUse: (name: string) => void }) {
  const compared = comparisonOf(model);
  const former = useModel(compared?.former.model);
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    section.current?.scrollIntoView({ block: "nearest" });
  }, [model.name]);
  if (!compared) return null;

  const { model: formerName, patients, rivalry } = compared.former;
  const seeing = compared.scores.find(
    ({ name }) => name === (isPlanned(compared) ? "plan_macro_f1" : "finding_macro_f1") || name === "macro_accuracy",
  );
  return (
    <section className="rivals" aria-label="Former and new model" ref={section}>
      <div className="actions">
        <h3 className="spacer">
          {modelName(model.name)} against {modelName(formerName)}, on the same{" "}
          {count(patients, compared.synthetic ? "held-out phantom" : "held-out patient")}
        </h3>
        {model.in_use ? (
          former && <button onClick={() => onUse(formerName)}>Roll back</button>
        ) : (
          <button className={rivalry?.outcome === "worse" ? undefined : "primary"} onClick={() => onUse(model.name)}>
            Switch to the new model
          </button>
        )}
      </div>
      {rivalry && <Note kind={rivalry.outcome === "worse" ? "warning" : "info"}>{rivalry.summary}</Note>}
      {seeing && seeing.value <= seeing.baseline && (
        <Note kind="warning">
          On these films the new model was right no more often than a guess that never sees them.
        </Note>
      )}
      <Table columns={["Score, with its 95% interval", "Cases", "A blind guess", "Former", "New", "New is"]}>
        {rowsOf(compared).map(({ title, before, after, outcome }) => (
          <tr key={title} data-judgement={outcome && OUTCOMES[outcome]}>
            <td>{title}</td>
            <td>{after.count}</td>
            <td>{percent(after.baseline)}</td>
            {[before, after].map((score, column) => (
              <td key={column} className="unbroken">
                {percent(score.value)} <small>{range(score)}</small>
              </td>
            ))}
            <td className="unbroken">{outcome && OUTCOMES[outcome]}</td>
          </tr>
        ))}
      </Table>
      <p className="footnote">
        A blind guess never sees the film. “Unclear” means that chance could explain the difference. Signed reports that
        began as the former model’s drafts favour it.
      </p>
    </section>
  );
}
