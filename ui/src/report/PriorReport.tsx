import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { ReportText, Study } from "../api/types";
import { capitalised, localMoment, studyMoment } from "../common/format";
import { Problem } from "../common/Note";
import { useSignatures } from "../signatures";
import { WordDiff } from "./Difference";
import { SECTIONS } from "./text";

/** The signed report of the study that hangs beside, plain or as a word diff that leads to the text being written. */
export function PriorReport({ study, against }: { study: Study; against: ReportText }) {
  const { data: report, error } = useAnswer("report", { study: study.id });
  const [diffed, setDiffed] = useState(false);
  const pending = useSignatures(({ waiting }) => waiting.find((each) => each.study === study.id)?.status);
  const signed = report && pending ? { content: report.content, stage: pending } : report?.signed.at(-1);
  return (
    <section className="prior-report" aria-label="Prior report" tabIndex={0}>
      <header>
        <span className="tag prior">{studyMoment(study)}</span>
        {signed && (
          <label className="check">
            <input type="checkbox" checked={diffed} onChange={(event) => setDiffed(event.target.checked)} />
            Word diff
          </label>
        )}
      </header>
      <Problem error={error} />
      {report && !signed && <p className="quiet">That study has no signed report.</p>}
      {signed &&
        SECTIONS.map((section) => {
          const text = signed.content.text[section];
          return (
            <div key={section} className="section">
              <span>{capitalised(section)}</span>
              <p>{diffed ? <WordDiff before={text} after={against[section]} /> : text}</p>
            </div>
          );
        })}
      {report?.addenda.map(({ text, at }, index) => (
        <div key={index} className="section">
          <span>Addendum, {localMoment(at)}</span>
          <p>{text}</p>
        </div>
      ))}
      {signed?.stage === "preliminary" && <p className="caution">Preliminary</p>}
    </section>
  );
}
