import { useAnswer } from "../api/queries";
import type { Comparison } from "../api/types";
import { ModelState } from "../common/ModelState";
import { Note } from "../common/Note";
import { ModelLink } from "../settings/ModelCard";
import type { Hung } from "../useHung";
import { Caption } from "./Caption";
import { Course } from "./Course";
import { FoldedFinding, Row } from "./Rows";
import { isShown, LEVELS, statementsOf, type Statement } from "./statements";
import type { Change } from "./useChange";
import { findingName } from "./verdicts";

interface Props {
  hung: Hung;
  change: Change;
}

export function ChangePanel({ hung, change }: Props) {
  const { query, withheld, force } = change;
  if (withheld?.reason === "off") return null;
  const comparison = query.data;
  return (
    <section className="panel change" aria-label="Change" tabIndex={0}>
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
        <ModelState
          {...{ query, withheld }}
          doing="Comparing with the prior"
          forceLabel="Compare anyway"
          onForce={force}
        />
      )}
      {comparison && <Findings {...{ hung, comparison, change }} />}
    </section>
  );
}

function Findings({ hung, comparison, change }: Props & { comparison: Comparison }) {
  const { map, choose } = change;
  const study = { study: comparison.current };
  const known = useAnswer("courses", study).data;
  const courses = useAnswer("trace_courses", study).data ?? known;
  const statements = statementsOf(comparison);
  const isChosen = ({ change }: Statement) => change !== undefined && change === map?.change;
  const folded = statements.filter(
    (each) => !isShown(each.row) && !each.row.in_prior && !each.change?.confirmed && !isChosen(each),
  );
  const undetermined = statements.filter(
    ({ verdict, change, row }) => (row.in_current || row.in_prior) && (change?.confirmed ?? verdict) === "uncertain",
  );
  return (
    <>
      <ul>
        {statements
          .filter((statement) => !folded.includes(statement))
          .map((statement) => (
            <Row
              key={statement.finding}
              {...{ statement, comparison, choose }}
              chosen={isChosen(statement)}
              course={<Course hung={hung} course={courses?.find(({ finding }) => finding === statement.finding)} />}
            />
          ))}
      </ul>
      {undetermined.length > 0 && (
        <p className="undetermined">
          Change could not be determined:{" "}
          {undetermined.map(({ finding }) => findingName(finding).toLowerCase()).join(", ")}.
        </p>
      )}
      {(["not_ruled_out", "ruled_out"] as const).map((level) => {
        const own = folded.filter(({ row }) => row.level === level);
        return (
          own.length > 0 && (
            <p key={level} className="folded">
              {LEVELS[level]}:{" "}
              {own.map((statement) => (
                <FoldedFinding key={statement.finding} {...{ statement, choose }} />
              ))}
            </p>
          )
        );
      })}
      <Caption comparison={comparison} />
      <p className="footnote">Not assessed: tubes and lines, bones, the mediastinum.</p>
    </>
  );
}
