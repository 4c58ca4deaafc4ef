import { Merge, Siren, Split, VenetianMask } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Patient } from "../api/types";
import { Confirm } from "../common/Confirm";
import { day, described, doctorName, patientName, sexAndAge, theStudy } from "../common/format";
import { IconButton } from "../common/IconButton";
import { Link } from "../common/Link";
import { Note } from "../common/Note";
import { DeidentifyDialog } from "../export/DeidentifyDialog";
import { showOrders } from "../hl7/Hl7";
import { StudyLoops } from "../loops/StudyLoops";
import { StudyActions } from "../pacs/StudyActions";
import { attempt } from "../room";
import type { Hung } from "../useHung";
import { Corrections } from "./Corrections";

function Facts({ facts }: { facts: (string | false | null | undefined)[] }) {
  const known = facts.filter((fact): fact is string => Boolean(fact));
  return (
    <p title={known.join("\n")}>
      {known.map((fact) => (
        <span key={fact}>{fact}</span>
      ))}
    </p>
  );
}

export function PatientBar({ hung: { hanging, current } }: { hung: Hung }) {
  const { patient, timeline, conflicts, merged, questioned } = hanging;
  const { study } = current.entry;
  const [merging, setMerging] = useState<Patient>();
  const [exporting, setExporting] = useState(false);
  const name = patientName(patient);
  const { referrer, ward, caution } = useAnswer("referral", { image: current.image.id }).data ?? {};
  const ofPatient = [
    sexAndAge(patient, study),
    // Without a name, the ID is the heading.
    patient.identifier === null ? "No ID" : patient.name && `ID ${patient.identifier}`,
    patient.birth_date && `born ${day(patient.birth_date)}`,
  ];
  const ofStudy = [
    ward,
    referrer && `Referred by ${doctorName(referrer)}`,
    study.accession && `Acc. ${study.accession}`,
  ];

  return (
    <div className="patient">
      <header>
        <h1 title={name}>{name}</h1>
        <div className="facts">
          <Facts facts={ofPatient} />
          <Facts facts={ofStudy} />
        </div>
        {patient.synthetic && <span className="chip">Synthetic</span>}
        <span className="spacer" />
        <StudyActions patient={patient} study={study} />
        <span className="urgent-mark">
          <IconButton
            icon={Siren}
            label="Urgent"
            pressed={study.urgent}
            onClick={() => attempt(call("set_urgent", { study: study.id, urgent: !study.urgent }))}
          />
        </span>
        <IconButton icon={VenetianMask} label="De-identified export" onClick={() => setExporting(true)} />
      </header>
      <StudyLoops study={study.id} />
      <Corrections hanging={hanging} />
      {caution && (
        <Note kind="warning">
          {caution} <Link onClick={showOrders}>Show the order</Link>
        </Note>
      )}
      {timeline
        .filter((entry) => questioned.includes(entry.study.id))
        .map((entry) => (
          <Note key={entry.study.id} kind="warning">
            The report of {theStudy(entry.study)} was written before a merge was undone, so it may rest on another
            patient’s film. Read it again, and if it is final, add an addendum.
          </Note>
        ))}
      {timeline
        .filter((entry) => hanging.compare_with_withdrawn.includes(entry.study.id))
        .map((entry) => (
          <Note key={entry.study.id} kind="warning">
            The report of {theStudy(entry.study)} compares with a film that has since been withdrawn. Read it again, and
            if it is final, add an addendum.
          </Note>
        ))}
      {conflicts.map((other) => (
        <Note key={other.id} kind="warning">
          {described(other)}, has the same ID and is kept apart.{" "}
          <button className="link" onClick={() => setMerging(other)}>
            <Merge /> Merge
          </button>
        </Note>
      ))}
      {merged.map((other) => (
        <Note key={other.id} kind="info">
          Includes the studies of {described(other)}.{" "}
          <button className="link" onClick={() => attempt(call("unmerge_patient", { patient: other.id }))}>
            <Split /> Undo the merge
          </button>
        </Note>
      ))}
      {merging && (
        <Confirm
          title="Are these the same person?"
          verb="Merge"
          action={() => call("merge_patients", { from: merging.id, into: patient.id })}
          onClose={() => setMerging(undefined)}
        >
          <p>
            The studies of <strong>{described(merging)}</strong> will join those of{" "}
            <strong>{described(patient)}</strong>, and will be used as priors. You can undo this.
          </p>
        </Confirm>
      )}
      {exporting && <DeidentifyDialog patient={patient} onClose={() => setExporting(false)} />}
    </div>
  );
}
