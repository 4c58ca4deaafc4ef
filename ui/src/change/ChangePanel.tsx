import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { NotAssessed, PlanRow } from "../api/types";
import { Link } from "../common/Link";
import { ModelState } from "../common/ModelState";
import { Note } from "../common/Note";
import { ModelLink } from "../settings/ModelCard";
import type { Hung } from "../useHung";
import { Caption } from "./Caption";
import { Course } from "./Course";
import { FoldedFinding, Row } from "./Rows";
import { isShown, LEVELS, statementsOf } from "./statements";
import type { Change } from "./useChange";
import { findingName } from "./verdicts";

const TITLE = "Findings and change";

interface Props {
  hung: Hung;
  change: Change;
}

/** What the models say of any film, with a prior or without. */
export function ChangePanel({ hung, change }: Props) {
  const { query, alone, comparison, findings, withheld, force: onForce } = change;
  if (withheld?.reason === "off") return null;
  return (
    <section className="panel change" aria-label={TITLE}>
      <header>
        <h2>{TITLE}</h2>
        {findings && <ModelLink name={findings.model} />}
      </header>
      <div className="said" tabIndex={0}>
        {hung.prior === null ? (
          <ModelState {...{ withheld, onForce }} query={alone} doing="Reading the film" forceLabel="Look anyway" />
        ) : (
          <ModelState {...{ query, withheld, onForce }} doing="Comparing with the prior" forceLabel="Compare anyway" />
        )}
        {hung.prior === null && hung.beside && (
          <Note kind="info">
            The study beside this one is not known to be earlier, so no direction of change is offered.
          </Note>
        )}
        {findings && <Findings {...{ hung, change }} plan={findings.plan} />}
        {comparison && <Caption comparison={comparison} />}
      </div>
      {findings && <Unassessed {...findings.not_assessed} />}
    </section>
  );
}

function Findings({ hung, change: { comparison, chosen, choose }, plan }: Props & { plan: PlanRow[] }) {
  const study = comparison ? { study: comparison.current } : null;
  const known = useAnswer("courses", study).data;
  const courses = useAnswer("trace_courses", study).data ?? known;
  const statements = statementsOf(plan, comparison?.findings);
  const folded = statements.filter(
    ({ row, change }) => !isShown(row) && !row.in_prior && !change?.confirmed && row !== chosen,
  );
  const rows = statements.filter((statement) => !folded.includes(statement));
  const undetermined = rows.filter(
    ({ verdict, change, row }) => (row.in_current || row.in_prior) && (change?.confirmed ?? verdict) === "uncertain",
  );
  return (
    <>
      <ul>
        {rows.map((statement) => (
          <Row
            key={statement.finding}
            {...{ statement, comparison, choose, hung }}
            chosen={statement.row === chosen}
            course={
              comparison && (
                <Course hung={hung} course={courses?.find(({ finding }) => finding === statement.finding)} />
              )
            }
          />
        ))}
      </ul>
      {comparison && undetermined.length > 0 && (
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
    </>
  );
}

/** It stands under what scrolls, so that no number of rows can hide it. */
function Unassessed({ chief, others }: NotAssessed) {
  const [whole, setWhole] = useState(false);
  return (
    <p className="footnote unassessed">
      Not assessed: {[...chief, ...(whole ? others : [])].join(", ")}
      {others.length > 0 && (whole ? ". " : ", ")}
      {others.length > 0 && <Link onClick={() => setWhole(!whole)}>{whole ? "Fewer" : `${others.length} more`}</Link>}
    </p>
  );
}
