import { useAnswer } from "../api/queries";
import type { Comparison } from "../api/types";
import { ModelState } from "../common/ModelState";
import { Note } from "../common/Note";
import type { Hung } from "../reading/useHung";
import { ModelLink } from "../settings/ModelCard";
import { Caption } from "./Caption";
import { Course } from "./Course";
import { JudgedRow, PlannedRow } from "./Rows";
import type { Change } from "./useChange";

export function ChangePanel({ hung, change: { query, force, map, choose } }: { hung: Hung; change: Change }) {
  const comparison = query.data;
  const study = comparison ? { study: comparison.current } : null;
  const known = useAnswer("courses", study).data;
  const courses = useAnswer("trace_courses", study).data ?? known;
  const shared = (finding: string, comparison: Comparison) => ({
    comparison,
    mapped: map?.change,
    choose,
    course: <Course hung={hung} points={courses?.find((course) => course.finding === finding)?.points ?? []} />,
  });

  return (
    <section className="panel change" aria-label="Change">
      <header>
        <h2>Change</h2>
        {comparison && <ModelLink name={comparison.model} />}
      </header>
      {hung.prior === null ? (
        <Note kind="info">
          {hung.beside
            ? "The study beside this one is not known to be earlier, so no direction of change is offered."
            : "No earlier frontal study to compare with."}
        </Note>
      ) : (
        <ModelState query={query} doing="Comparing with the prior" forceLabel="Compare anyway" onForce={force} />
      )}
      {comparison && (
        <>
          <ul>
            {comparison.plan.length > 0
              ? comparison.plan.map((row) => (
                  <PlannedRow key={row.finding} row={row} {...shared(row.finding, comparison)} />
                ))
              : comparison.findings.map((change) => (
                  <JudgedRow key={change.finding} change={change} {...shared(change.finding, comparison)} />
                ))}
          </ul>
          <Caption comparison={comparison} />
          <p className="footnote">
            {comparison.plan.length > 0 && "“Not detected” rules nothing out. "}Not assessed: tubes and lines, nodules,
            bones.
          </p>
        </>
      )}
    </section>
  );
}
